// Keeps a form that was left before it was sent. We keep the element itself, because no script can choose a file again.

const drafts = new Map();

/** Returns the page's form as it was left, or else a new one from `make`, which gets a function to leave with. */
export async function draftOf({ path }, make) {
  const leaveFor = (address) => {
    drafts.delete(path);
    location.hash = address;
  };
  const form = drafts.get(path) ?? (await make(leaveFor));
  // A form that nobody has touched is not kept, because what it shows of the server would go stale.
  form.addEventListener("input", () => drafts.set(path, form), { once: true });
  return form;
}
