// One root stack, kept up to date. Its graph is read when its shape may have changed, and otherwise only new events.

import { get, stackPath } from "./api.js";

export const ownerOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
export const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);

export class LiveStack {
  stack = null;
  resources = new Map(); // by path; a new map whenever the shape is read
  events = []; // of the latest operation
  why = null;

  constructor(name, id, changed) {
    this.path = stackPath(name, id);
    this.changed = changed;
  }

  get busy() {
    return this.stack.stack_status.endsWith("IN_PROGRESS");
  }

  /** The address of a tab, a nested stack or a resource of this stack. */
  href(query) {
    return `#${this.path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;
  }

  async refresh() {
    const first = !this.stack;
    if (first) await this.#readShape();
    const { status, news } = await this.#readEvents();
    const stranger = (event) => !event.of_stack && !this.#isLeftover(event) && !this.resources.has(event.path);
    // Events below a root that is at rest come from a group that scales.
    const reshaped = !first && news.some((event) => !this.busy || !event.path || stranger(event));
    if (reshaped || status !== this.stack.stack_status) await this.#readShape();
    else if (this.busy || !first) news.forEach((event) => this.#apply(event));
    if (news.length || this.busy) this.changed();
    if (this.stack.deletion_time) this.why = null;
    else if (news.length || this.busy) this.why = await this.#readWhy();
    this.changed();
  }

  async #readShape() {
    const graph = get(`${this.path}/graph`).catch((error) => {
      if (error.status === 404) return { resources: [] }; // it has been deleted
      throw error;
    });
    const [{ stack }, { resources }] = await Promise.all([get(`${this.path}?resolve_outputs=false`), graph]);
    this.stack = stack;
    this.resources = new Map(resources.map((resource) => [resource.path, resource]));
    this.changed();
  }

  async #readEvents() {
    for (const news = []; ;) {
      const last = news.at(-1) ?? this.events.at(-1);
      const page = await get(`${this.path}/progress${last ? `?after=${last.number}` : ""}`);
      news.push(...page.events);
      if (page.more) continue;
      const begins = news.findLastIndex((it) => !it.path && it.status === "IN_PROGRESS" && it.action !== "ROLLBACK");
      this.events = begins < 0 ? this.events.concat(news) : news.slice(begins);
      return { status: page.status, news };
    }
  }

  /** It reads the whole tree, so it is spared while the answer is plain: all went well, or events are flowing. */
  async #readWhy() {
    const quiet = Date.now() - Date.parse(this.events.at(-1)?.time) > 2000;
    const puzzling = this.busy ? quiet : /FAILED|ROLLBACK/.test(this.stack.stack_status);
    return puzzling ? get(`${this.path}/why`) : null;
  }

  /** The delete of an old incarnation says nothing of the resource that has its name now. */
  #isLeftover(event) {
    return event.action === "DELETE" && !this.stack.stack_status.startsWith("DELETE");
  }

  #apply(event) {
    const resource = this.resources.get(event.path);
    if (!resource || event.of_stack || this.#isLeftover(event)) return;
    Object.assign(resource, { status: `${event.action}_${event.status}`, id: event.id ?? resource.id });
  }
}
