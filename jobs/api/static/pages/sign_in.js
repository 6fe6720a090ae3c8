import { call, Refusal, saveKey } from "../api.js";
import { checkbox, field, input } from "../controls.js";
import { h } from "../dom.js";
import { form } from "../forms.js";
import { heading, notice } from "../parts.js";

const KEY_ENDED = "The server no longer accepts your key. It was withdrawn or replaced, so ask an admin for a new one.";

export function signInPage(root, hadKey, signedIn) {
  const refuse = (message) => Promise.reject(new Refusal(401, { param: "key", message }));
  const send = async (data) => {
    const key = data.get("key")?.trim() ?? "";
    if (/[^ -~]/.test(key)) await refuse("A key is plain ASCII. Was it pasted with curly quotes?");
    await call("GET", "me", { key }).catch((error) =>
      error.status === 401 ? refuse("This key is not one of the server's.") : Promise.reject(error),
    );
    saveKey(key, data.has("remember"));
    signedIn();
  };
  const key = input("key", { type: "password", required: true, autocomplete: "current-password" });
  const fields = [
    field(key, {
      label: "API key",
      hint: "One that an admin has made for you, or one of the server's LONGTAKE_API_KEYS.",
    }),
    checkbox("remember", "Remember it on this device"),
  ];
  const element = form({ fields, buttons: h("button.primary", {}, "Sign in"), send, sendsOnEnter: true });
  root.replaceChildren(h(".panel.sign-in", {}, heading("Sign in"), hadKey && notice("busy", KEY_ENDED), element));
  key.focus();
}
