// An admin's page for API keys, and for their owners' shares and caps.

import { call, get, getAll } from "../api.js";
import { field, input, number, priorityChoices, row, secretField, select } from "../controls.js";
import { h, update } from "../dom.js";
import { dateTime, words } from "../format.js";
import { confirmed, dialog } from "../forms.js";
import { labelOf } from "../labels.js";
import { action, heading, table } from "../parts.js";

const CAPS = ["max_running", "max_queued", "gpu_hours_per_month", "max_priority"];
const ROLES = [
  ["member", "Member: sees only its owner's work"],
  ["admin", "Admin: sees and changes everything"],
  ["monitor", "Monitor: reads only the demand and the metrics"],
];

export function keysPage(view) {
  view.concerns = () => false;
  return async () => {
    const [keys, owners] = await Promise.all([getAll("keys"), get("owners")]);
    const keyRows = keys.map((key) => [
      key.owner,
      key.name ?? "None",
      words(key.role),
      h("time", {}, dateTime(key.created_at)),
      action(view, "Withdraw", () => withdraw(key), { style: "small.danger", key: key.id }),
    ]);
    const ownerRows = owners.data.map((owner) => [
      owner.name,
      owner.share,
      ...CAPS.map((name) => owner[name] ?? "No limit"),
      action(view, "Edit", () => ownerDialog(owner), { style: "small", key: owner.name }),
    ]);
    const none = h("p.muted", {}, "None has been made yet. The keys in the server's own settings are not listed.");
    update(
      view.root,
      heading(
        "Keys",
        null,
        action(view, "New key", () => newKey(view, owners.data)),
      ),
      h(".panel", {}, keys.length ? table(["Owner", "Name", "Role", "Made", ""], keyRows) : none),
      h(".panel", {}, h("h2", {}, "Owners"), table(["Owner", "Share", ...CAPS.map(labelOf), ""], ownerRows)),
    );
  };
}

function newKey(view, owners) {
  const fields = [
    field(input("owner", { required: true, list: "owners" }), {
      hint: "A person or a team. A new name makes a new owner.",
    }),
    h(
      "datalist",
      { id: "owners" },
      owners.map(({ name }) => h("option", { value: name })),
    ),
    field(input("name", { maxlength: 200 }), { hint: "What the key is for." }),
    field(select("role", ROLES)),
  ];
  // The secret is shown from here, because the user may have closed the first dialog while the request was under way.
  const send = async (data) => {
    const { owner, key } = await call("POST", "keys", { body: Object.fromEntries(data) });
    dialog(`The key for ${owner}`, {
      fields: secretField("key", key, { hint: "Copy it now. It cannot be shown again." }),
    });
    view.refreshSoon();
  };
  return dialog("New key", { fields, label: "Make key", send });
}

function withdraw({ id, owner, name }) {
  const text = `The key ${name ? `“${name}” ` : ""}of ${owner} stops working at once, with its links. The owner's jobs go on.`;
  return confirmed("Withdraw this key?", text, "Withdraw key", () => call("DELETE", `keys/${id}`));
}

function ownerDialog(owner) {
  const cap = (name) => field(number(name, { value: owner[name], placeholder: "no limit" }));
  const fields = [
    field(number("share", { value: owner.share, required: true }), {
      hint: "Busy owners get device time in the ratio of their shares.",
    }),
    row(cap("max_running"), cap("max_queued")),
    row(
      cap("gpu_hours_per_month"),
      field(select("max_priority", [["", "No limit"], ...priorityChoices], { value: owner.max_priority ?? "" })),
    ),
  ];
  const send = (data) => {
    const body = Object.fromEntries(["share", ...CAPS].map((name) => [name, data.get(name)]));
    return call("PATCH", `owners/${encodeURIComponent(owner.name)}`, { body });
  };
  return dialog(`Share and caps of ${owner.name}`, { fields, label: "Save", send });
}
