// The operator's page: the backlog, the workers, the broker and its dead letters.

import { ask, get, poll, segment } from "./api.js";
import { h, show } from "./dom.js";
import { button, duration, json, mark, note, number, pill, table } from "./parts.js";

const STATES = {
  ready: "lack only a worker",
  overdue: "ready for too long",
  running: "held by a worker",
  waiting: "for the cloud or a signal",
  blocked: "behind other tasks",
};

export function queuePage(signal) {
  const [state, letters] = [h("div"), h("div")];

  async function inspect() {
    const { dead_letters } = await get("/dead_letters");
    const row = (it) => [it.queue, it.reason, it.tasks?.length ?? "malformed", json(it.body)];
    show(letters, table(["From", "Reason", "Tasks", "Body"], dead_letters, row));
  }

  async function requeue() {
    const { requeued, dropped } = await ask("POST", "/dead_letters/requeue");
    show(letters, note(`Requeued ${requeued}, and dropped ${dropped}.`));
  }

  async function refresh() {
    const { problems, tasks, workers, queues } = await get("/status");
    const dead = queues?.some((queue) => queue.name === "stoker.dead" && queue.messages);
    const tile = (name, value, hint) =>
      h("div.card", { id: name }, h("span", name), h("strong", value), h("small", hint));
    const verdict = (kind, text) => h(`p.callout.${kind}`, mark(kind), text.replaceAll("`", ""));
    show(
      state,
      h(
        "div",
        { role: "status" },
        problems.length ? problems.map((it) => verdict("bad", it)) : verdict("good", "Work is flowing."),
      ),
      h(
        "div.tiles",
        Object.entries(STATES).map(([name, hint]) => tile(name, number(tasks[name]), hint)),
        tile("oldest", duration(tasks.oldest_seconds), "of the ready tasks"),
      ),
      h(
        "section",
        h("h2", "Workers"),
        table(["Worker", "State", "Host", "Version", "Steps", "Heartbeat", ""], workers, workerRow),
      ),
      h(
        "section",
        h("h2", "Queues"),
        table(["Queue", "Messages", "Consumers"], queues ?? [], Object.values, "Unknown."),
      ),
      dead && h("div.bar", h("h2", "Dead letters"), button("Inspect", inspect), button("Requeue", requeue)),
    );
  }

  poll(signal, refresh);
  return { view: [h("h1", "Queue"), state, letters] };
}

function workerRow({ id, up, draining, host, pid, version, running, slots, silent_seconds }) {
  async function drain() {
    const question = `The worker on ${host} will finish its steps and exit.`;
    if (confirm(question)) await ask("POST", `/services/${segment(id)}/drain`);
  }
  return [
    json(id.slice(0, 8)),
    !up ? pill("bad", "Down") : draining ? pill("busy", "Draining") : pill("good", "Up"),
    `${host}, pid ${pid}`,
    version,
    `${running} of ${slots}`,
    `${duration(silent_seconds)} ago`,
    up && !draining && button("Drain", drain),
  ];
}
