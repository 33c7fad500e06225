// Submitting a template: the form, its plan, and applying exactly what was planned.

import { ask, stackPath } from "./api.js";
import { h, show } from "./dom.js";
import { attempt, button, field, json, mark, note, pill, table } from "./parts.js";

const DEEDS = { create: "+", update: "~", replace: "±", delete: "−", forget: "⊘" };

/** `live` is the stack to update, or null for a new one. */
export function planForm(live) {
  const text = (rows, required) => h("textarea", { rows, required, spellcheck: "false" });
  const [name, template] = [h("input", { required: true }), text(14, !live)];
  const [parameters, environment] = [text(3), text(3)];
  const load = async (event) => (template.value = (await event.target.files[0]?.text()) ?? template.value);
  const files = h("input", { type: "file", multiple: true });
  const repair = h("input", { type: "checkbox" });
  const outcome = h("section.grow", { "aria-label": "Plan", "aria-live": "polite" });
  let edits = 0;

  function forget() {
    edits += 1;
    show(outcome, note("Nothing is changed until you have read the plan and applied it."));
  }

  async function request() {
    const pairs = parameters.value.split("\n").filter((line) => line.trim());
    if (pairs.some((line) => !line.includes("="))) throw new Error("Write each parameter as NAME=VALUE.");
    return {
      ...(live ? { existing: true, converge: repair.checked } : { stack_name: name.value.trim() }),
      template: template.value.trim() ? template.value : null,
      environment: environment.value.trim() ? environment.value : null,
      parameters: Object.fromEntries(pairs.map((line) => line.trim().split(/\s*=(.*)/, 2))),
      files: Object.fromEntries(
        await Promise.all([...files.files].map(async (file) => [file.name, await file.text()])),
      ),
    };
  }

  async function makePlan() {
    const [mine, body] = [edits, await request()];
    const { plan } = await ask("POST", live ? `${live.path}/plan` : "/plans", body);
    async function apply() {
      if (live) await ask("POST", `${live.path}/apply`, { ...body, approval: plan.approval });
      location.hash = live ? live.path : stackPath(body.stack_name, (await ask("POST", "/stacks", body)).stack.id);
    }
    if (mine === edits) show(outcome, told(plan, apply));
  }

  const refused = (error) =>
    show(outcome, h("div.callout.bad", h("h2", mark("bad"), "Refused"), h("code", error.message)));
  const onsubmit = (event) => (event.preventDefault(), attempt(event.target, makePlan, refused));
  forget();
  const form = h(
    "form.card.grow",
    { onsubmit, oninput: forget },
    !live && field("Name", name),
    field("Template", template, live && "What you leave empty is kept as it is."),
    field("Or load it from a file", h("input", { type: "file", onchange: load })),
    field("Parameters", parameters, "NAME=VALUE, one on each line."),
    field("Environment", environment),
    field("Files that it refers to", files, "Each is known by its name, without a folder."),
    live && h("label", repair, " Compare with the cloud, and repair drift"),
    h("button.primary", "Plan"),
  );
  return h("div.split", form, outcome);
}

function told(plan, apply) {
  const summary = Object.keys(DEEDS).filter((deed) => plan.summary[deed]);
  const heading = summary.map((deed) => `${plan.summary[deed]} to ${deed}`).join(", ") || "No resource changes";
  // A long plan is cut short, and what destroys something must not be the part that is cut.
  const gravity = (line) => 2 * Boolean(line.data_loss || line.protected) + !["create", "update"].includes(line.action);
  const lines = plan.resources.toSorted((a, b) => gravity(b) - gravity(a));
  const possible = !plan.settled && !lines.some((line) => line.protected);
  return [
    h("div.bar", h("h2", heading), possible && button("Apply", apply, "primary")),
    lines.length > 0 && table(["Action", "Resource"], lines, row),
    plan.parameters.length > 0 && [h("h3", "Parameters"), plan.parameters.map((it) => difference(it, true))],
    plan.outputs.length > 0 && [h("h3", "Outputs"), note(plan.outputs.join(", "))],
  ];
}

const row = (line) => [
  h(`strong.deed.${line.action}`, `${DEEDS[line.action] ?? ""} ${line.certain ? "" : "may "}${line.action}`),
  [
    h("div", h("strong", line.path), " ", h("small", line.type)),
    line.properties.map((it) => difference(it, line.action !== "create")),
    line.chain.length > 0 && h("div", h("small", `Because of ${line.chain.join(" → ")}`)),
    line.note && h("div", h("small", line.note)),
    line.data_loss && h("div", pill("bad", "Data loss"), " ", line.data_loss),
    line.protected && h("div", pill("bad", "Protected"), " so this plan cannot be applied"),
  ],
];

function difference({ name, before, after, forces_replacement }, hadValue) {
  return h(
    "div",
    `${name}: `,
    hadValue && [json(before), " → "],
    json(after),
    forces_replacement && h("small", " forces replacement"),
  );
}
