"""Answers on the filings with a language model as the reasoner. Each is printed as it comes."""

import sets

from hoptrail.evaluation.runner import evaluate
from hoptrail.interfaces.terminal import print_answer

RIGHT = 0.5  # the F1 from which an answer counts as right


def main():
    parser = sets.arguments(__doc__)
    parser.add_argument("reasoner", help="such as openai:MODEL")
    parser.add_argument("--every", type=int, default=1, help="take every Nth question")
    options = parser.parse_args()
    right = wrong = 0
    with sets.knowledge_base("filings", options.data, options.work, reasoner=options.reasoner) as kb:
        for asked, case in enumerate(sets.questions("filings", options.data)[:: options.every], 1):
            answer = kb.ask(case.question, may_pause=False)
            print_answer(answer, with_question=True)
            (row,) = evaluate(lambda _, given=answer: given, kb.search, [case], []).to_dict("records")
            right += (is_right := row.get("f1", 0) >= RIGHT)
            wrong += answer.short is not None and not is_right
            print(f"\nSo far: {asked} asked, {right} right, {wrong} wrong", flush=True)


if __name__ == "__main__":
    main()
