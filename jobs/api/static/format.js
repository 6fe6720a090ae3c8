// Numbers and times, as people read them.

export function duration(seconds) {
  if (seconds < 10) return `${+seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  const [large, small] = whole < 3600 ? ["min", "s"] : ["h", "min"];
  const count = whole < 3600 ? whole : Math.round(whole / 60);
  return `${Math.floor(count / 60)} ${large}${count % 60 ? ` ${count % 60} ${small}` : ""}`;
}

export function timecode(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export function dateTime(unix, timeZone) {
  return new Date(unix * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short", timeZone });
}

export const clock = (unix) => new Date(unix * 1000).toLocaleTimeString();

export function ago(unix) {
  const minutes = Math.floor((Date.now() / 1000 - unix) / 60);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : dateTime(unix);
}

export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const sizeOf = ({ size }) => size.replace("x", "×");

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export const timeLeft = ({ eta_seconds }) => (eta_seconds == null ? null : `${duration(eta_seconds)} left`);

/** Names a recipe, with its number of GPUs. */
export const recipeInWords = (recipe) =>
  recipe && [recipe.speed, recipe.gpus > 1 && `on ${recipe.gpus} GPUs`].filter(Boolean).join(" ");

/** A price has no currency, and a short job may cost a fraction of a cent. */
export const money = (amount) =>
  amount.toLocaleString(
    [],
    amount < 0.1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2, minimumFractionDigits: 2 },
  );
