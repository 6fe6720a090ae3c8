// Keeps a form that was left before it was sent. We keep the element itself, because no script can choose a file again.

const drafts = new Map();

/** Returns the page's form as it was left, or else a new one from `make`, which gets a function to leave with. */
export async function draftOf({ path }, make) {
  const leaveFor = (address) => {
    drafts.delete(path);
    location.hash = address;
  };
  if (!drafts.has(path)) drafts.set(path, await make(leaveFor));
  return drafts.get(path);
}

export const forgetDrafts = () => drafts.clear();
