// A batch's history, the way back through it, and the question before a change that sets work aside.

import { call, get } from "../api.js";
import { h, update } from "../dom.js";
import { ago, words } from "../format.js";
import { confirmed, dialog } from "../forms.js";
import { action, table } from "../parts.js";
import { batchPreview, lossesOf, nameShots } from "../previews.js";

/**
 * Calls `send(fields, params)` for a dry run, and then for the change. In between it asks, if the change would set
 * finished shots aside or cancel takes. Returns false if the answer is no.
 */
export async function sendChange(send, label, afterwards = () => {}) {
  const preview = await send({ dry_run: true });
  let isSent = false;
  const carryOut = async (params) => {
    await afterwards(await send({}, params));
    isSent = true;
  };
  if (!preview.losses.length) await carryOut();
  else await confirmed("Go on?", lossesOf(preview).join(" "), label, () => carryOut({ revision: preview.revision }));
  return isSent;
}

/** Without `to`, this undoes the revision that was the last when the page was drawn. */
export function undoDialog({ id, revision }, to) {
  const undo = (more, params) =>
    call("POST", `batches/${id}/undo`, { body: { to, ...more }, params: { ...(!to && { revision }), ...params } });
  const when = to ? `as revision ${to} left them` : "as they were before the last change";
  return dialog(to ? `Go back to revision ${to}` : "Undo the last change", {
    fields: h("p", {}, `The rows and the picks are put back ${when}. No take is lost, and this can be undone too.`),
    label: to ? "Go back" : "Undo",
    preview: async () => batchPreview(await undo({ dry_run: true })),
    send: () => sendChange(undo, "Undo anyway"),
  });
}

export async function historyDialog(view, batch) {
  const list = h("");
  async function show(after) {
    const { data, has_more } = await get(`batches/${batch.id}/history`, { after });
    const goBack = (number) => async () => {
      await undoDialog(batch, number);
      await show();
    };
    const rows = data.map(({ number, created_at, kind, to, description, shots }, index) => [
      `${number}. ${words(kind)}${to ? ` to ${to}` : ""}`,
      [h("p", {}, words(description)), h("p.muted.cause", {}, nameShots(shots, 3))],
      ago(created_at),
      (after || index > 0) &&
        action(view, "Go back here", goBack(number), {
          style: "small",
          key: `to-${number}`,
          "aria-label": `Go back here, to revision ${number}`,
        }),
    ]);
    const older = has_more && action(view, "Older", () => show(data.at(-1).number), { style: "small" });
    update(list, table(["Revision", "Change", "When", ""], rows), older);
  }
  await show();
  return dialog("History", { fields: list });
}
