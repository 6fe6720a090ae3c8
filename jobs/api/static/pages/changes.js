// Renames a job or a batch, and changes its priority.

import { call } from "../api.js";
import { field, input, priorityChoices, select } from "../controls.js";
import { dialog, valuesOf } from "../forms.js";

export function changeDialog(title, path, { name }) {
  const fields = [
    field(input("name", { maxlength: 200, value: name })),
    field(select("priority", [["", "As it is"], ...priorityChoices])),
  ];
  const send = (data) => call("PATCH", path, { body: { name: "", ...valuesOf(data, "name", "priority") } });
  return dialog(title, { fields, label: "Save", send, sendsOnEnter: true });
}
