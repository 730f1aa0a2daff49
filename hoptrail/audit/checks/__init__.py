"""The built-in checks. Each is a plain function from a `Case` to its flags."""

from hoptrail.audit.case import Check
from hoptrail.audit.checks.changes import auditor_change, officer_change, subsidiary_change
from hoptrail.audit.checks.conflicts import conflicting_facts
from hoptrail.audit.checks.disclosures import (
    change_of_control_default,
    going_concern,
    material_litigation,
    material_weakness,
    restatement,
)
from hoptrail.audit.checks.exposure import concentration
from hoptrail.audit.checks.figures import conflicting_figures
from hoptrail.audit.checks.people import board_interlock, both_sides
from hoptrail.audit.checks.quality import duplicate_entity, weak_fact
from hoptrail.audit.checks.structure import ownership_cycle, stakes_over_100

BUILT_IN: dict[str, Check] = {
    check.__name__: check
    for check in (
        ownership_cycle,
        stakes_over_100,
        conflicting_facts,
        conflicting_figures,
        board_interlock,
        both_sides,
        officer_change,
        auditor_change,
        subsidiary_change,
        concentration,
        restatement,
        material_weakness,
        going_concern,
        material_litigation,
        change_of_control_default,
        duplicate_entity,
        weak_fact,
    )
}
