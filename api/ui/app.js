// Signing in, and which page an address means.

import { ask, report, session } from "./api.js";
import { h, show } from "./dom.js";
import { attempt, field } from "./parts.js";
import { planForm } from "./plan.js";
import { queuePage } from "./queue.js";
import { stackPage } from "./stack.js";
import { stacksPage } from "./stacks.js";

const main = document.querySelector("main");
let open = null;

function signInPage() {
  const project = h("input", { value: "default", required: true, autocomplete: "username" });
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  async function enter() {
    const account = { project: project.value.trim(), token: token.value.trim() };
    await ask("GET", "/stacks?limit=1", null, account);
    const operator = await ask("GET", "/services", null, account).then(Boolean, () => false);
    session.set({ ...account, operator });
    route();
  }
  const onsubmit = (event) => (event.preventDefault(), attempt(event.target, enter));
  return h(
    "form.card.sign-in",
    { onsubmit },
    h("h1", "Sign in"),
    field("Project", project, "With Keystone, the project's id."),
    field("Token", token, "The shared STOKER_TOKEN, or the id from “openstack token issue”."),
    h("button.primary", "Sign in"),
  );
}

function places(account, place) {
  const link = (href, text, current) => h("a", { href, "aria-current": current && "page" }, text);
  return [
    link("#/", "Stacks", place !== "queue"),
    account.operator && link("#/queue", "Queue", place === "queue"),
    h("span.account", "Project ", h("strong", account.project)),
    h("button", { onclick: session.end }, "Sign out"),
  ];
}

/** A page gives its `view`. One with `go` stays open, and is told when the query of its address changes. */
function pageAt([place, name, id], signal) {
  if (place === "queue") return queuePage(signal);
  if (place === "new") return { view: [h("h1", "New stack"), planForm(null)] };
  if (place === "stacks" && id) return stackPage(decodeURIComponent(name), id, signal);
  return stacksPage(signal);
}

function route() {
  const account = session.get();
  if (!account) return main.replaceChildren(signInPage());
  const [path, query] = location.hash.slice(2).split("?");
  if (open?.path !== path) {
    open?.leaving.abort();
    report(null);
    const leaving = new AbortController();
    open = { path, leaving, ...pageAt(path.split("/"), leaving.signal) };
    show(document.getElementById("places"), places(account, path));
    main.replaceChildren(h("div", open.view));
    main.focus({ preventScroll: true });
  }
  open.go?.(Object.fromEntries(new URLSearchParams(query)));
}

addEventListener("hashchange", route);
route();
