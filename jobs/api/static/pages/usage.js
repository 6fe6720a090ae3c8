// Who has used the devices, and for what.

import { call, get } from "../api.js";
import { checkbox } from "../controls.js";
import { h, update } from "../dom.js";
import { duration, money, words } from "../format.js";
import { dialog } from "../forms.js";
import { dayFilter, filterTo } from "../lists.js";
import { action, downloadReply, empty, heading, table } from "../parts.js";

const GROUPS = ["day", "owner", "model", "user"];
const ROWS_SHOWN = 500;

export function usagePage(view) {
  view.concerns = () => false;
  return async () => {
    const { from, to, by = "owner,model" } = view.params;
    const [groups, params] = [by.split(","), { from, to, group_by: by }];
    const isReversed = from > to;
    const [usage, me] = await Promise.all([isReversed ? { data: [] } : get("usage", params), get("me")]);
    const sum = (name) => usage.data.reduce((total, row) => total + row[name], 0);
    const cost = sum("cost");
    const rows = usage.data
      .slice(0, ROWS_SHOWN)
      .map((row) => [
        ...groups.map((name) => row[name] ?? "None"),
        duration(row.gpu_seconds + row.idle_seconds),
        row.jobs.toLocaleString(),
        duration(row.video_seconds),
        ...(cost ? [money(row.cost ?? 0)] : []),
      ]);
    const left =
      me.gpu_hours_left != null &&
      ` ${me.name} has ${+me.gpu_hours_left.toFixed(1)} of ${me.gpu_hours_per_month} GPU hours left this month.`;
    update(
      view.root,
      heading(
        "Usage",
        ["Failed and cancelled work counts too. Days are in UTC.", left],
        action(view, "Webhook secret", () => showSecret(me.name)),
        action(view, "Download CSV", () => downloadReply("usage.csv", "usage", { ...params, format: "csv" })),
      ),
      h(".filters", {}, dayFilter(view, "From", "from"), dayFilter(view, "To", "to"), groupChoice(view, groups)),
      rows.length
        ? h(
            ".panel",
            {},
            h(
              "h2",
              {},
              `${duration(sum("gpu_seconds"))} of device time, for ${duration(sum("video_seconds"))} of video`,
              cost > 0 && `, at a cost of ${money(cost)}`,
            ),
            usage.data.length > rows.length &&
              h("p.muted", {}, `These are the first ${rows.length} of ${usage.data.length} rows. The CSV has all.`),
            table([...groups.map(words), "Device time", "Jobs", "Video", ...(cost ? ["Cost"] : [])], rows),
          )
        : empty(isReversed ? "“To” is before “From”" : "Nothing was rendered in this time"),
    );
  };
}

async function showSecret(owner) {
  const { webhook_secret: secret } = await get("me");
  const shown = h("code", {}, secret ?? "The server has no LONGTAKE_WEBHOOK_SECRET, and so sends no webhooks.");
  const send = async () => {
    shown.textContent = (await call("POST", "me/webhook_secret")).webhook_secret;
    return false;
  };
  const mayRenew = secret && owner !== "admin";
  const about = `This signs the webhooks of ${owner}.${mayRenew ? " Beside a new one, the old one goes on signing." : ""}`;
  dialog("Webhook secret", {
    fields: [h("p", {}, about), h("p", {}, shown)],
    label: mayRenew && "Draw a new one",
    style: "danger",
    send,
  });
}

function groupChoice(view, groups) {
  const choice = (name) => {
    const onchange = ({ target }) => {
      const chosen = GROUPS.filter((each) => (each === name ? target.checked : groups.includes(each)));
      filterTo(view, { by: chosen.join(",") });
    };
    return checkbox(name, words(name), { checked: groups.includes(name), disabled: groups.join() === name, onchange });
  };
  return h("fieldset.filter", {}, h("legend.muted", {}, "Group by"), h(".beside", {}, GROUPS.map(choice)));
}
