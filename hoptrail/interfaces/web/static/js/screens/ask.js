import { answerView, hopItem } from "../answer.js";
import { follow, get, post } from "../api.js";
import { badge, busy, empty, failure, fill, form, guarded, h } from "../dom.js";
import { go, link } from "../route.js";
import { refreshStatus } from "../status.js";

const newName = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

export default async function ask({ c: conversation }, signal) {
  // Jobs first: one that is done by then has its answer among the past ones, unless the log is off.
  const jobs = conversation ? (await get("jobs", { kind: "question" }, signal)).filter((one) => one.request.conversation === conversation) : [];
  const [conversations, past] = await Promise.all([get("conversations", {}, signal), conversation ? get("answers", { conversation }, signal) : []]);
  const start = async (question) => {
    const name = conversation ?? newName();
    await post("questions", { question, conversation: name });
    go(link("ask", { c: name }), true);
  };
  const show = (body, answer) => fill(body, answerView(answer, async (reply) =>
    watch(await post("replies", { run_id: answer.run_id, reply, conversation }), body)));

  async function watch(job, body) {
    const [plan, hops] = [h("p.lines.muted"), h("ol.hops")];
    const stop = job.request.question && h("button.small", { onclick: () => post(`jobs/${job.id}/stop`) }, "Stop");
    const head = h(".row", busy("Reading the documents"), stop);
    fill(body, head, plan, hops);
    const ended = await follow(job.id, (name, event) => (name === "hop" ? hops.append(hopItem(event.hop)) : fill(plan, event.message)), signal);
    if (ended.result) show(body, ended.result);
    else fill(head, ended.error ? failure(ended.error) : badge("Stopped"));
    await refreshStatus();
    fill(earlier, links(await get("conversations", {}, signal)));
  }

  const turn = (question, draw) => {
    const body = h(".stack", { "aria-live": "polite" });
    guarded(draw)(body);
    return h("article.card.stack", h("h2", question), body);
  };
  const erased = (question) => h(".row", h("p.muted.grow", "The documents have changed, so this answer was not kept."),
    h("button", { onclick: () => start(question) }, "Ask again"));
  const isUnfinished = (job) => ["waiting", "running"].includes(job.status);
  const turns = past.map(({ question, answer }) => turn(question, (body) => {
    const replying = answer && jobs.find((job) => isUnfinished(job) && job.request.run_id === answer.run_id);
    return replying ? watch(replying, body) : answer ? show(body, answer) : fill(body, erased(question));
  }));
  const isShown = (job) => isUnfinished(job) || (job.status === "done" ? !past.length : job === jobs.at(-1));
  for (const job of jobs.filter((one) => one.request.question && isShown(one))) {
    // It may have finished between the two requests.
    const isKept = past.some(({ answer }) => answer?.question === job.request.question) && (await get(`jobs/${job.id}`, {}, signal)).status === "done";
    if (!isKept) turns.push(turn(job.request.question, (body) => watch(job, body)));
  }
  requestAnimationFrame(() => turns.length > 1 && turns.at(-1).scrollIntoView());

  const links = (listed) => listed.length
    ? listed.map((one) => h("a", { href: link("ask", { c: one.conversation }), "aria-current": one.conversation === conversation && "page" }, one.question))
    : h("p.muted", "None yet.");
  const earlier = h("nav.list", { "aria-label": "Past questions" }, links(conversations));
  const box = form("row.ask", ({ question }) => start(question),
    h("input.grow", { name: "question", required: true, autofocus: true, autocomplete: "off", "aria-label": "Question", placeholder: turns.length ? "Follow up" : "Ask about people, companies, figures or clauses" }),
    h("button.primary", "Ask"));
  return h(".columns",
    h(".stack", h("a.button", { href: link("ask") }, "New question"), h("h3", "Past questions"), earlier),
    h(".stack", turns.length ? [turns, box] : [h("h1", "Ask"), box,
      empty("Every answer comes with its quotes", "Click a quote to see it on its page. When the documents do not answer, you are told what is missing.")]));
}
