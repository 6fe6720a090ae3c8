import { call, saveKey } from "../api.js";
import { h } from "../dom.js";
import { checkbox, field, form, input } from "../forms.js";

export function signInPage(root, signedIn) {
  const send = async (data) => {
    const key = data.get("key").trim();
    if (/[^ -~]/.test(key)) throw new Error("A key is plain ASCII. Was it pasted with curly quotes?");
    await call("GET", "workers", { key }).catch((error) => {
      throw error.status === 401 ? new Error("This key is not one of the server's.") : error;
    });
    saveKey(key, data.has("remember"));
    signedIn();
  };
  const key = input("key", { type: "password", required: true, autocomplete: "current-password" });
  const fields = [field("API key", key, "One of the server's LONGTAKE_API_KEYS."), checkbox("remember", "Remember it on this device")];
  root.replaceChildren(h(".panel.sign-in", {}, h("h1", {}, "Sign in"), form(send, fields, h("button.primary", {}, "Sign in"))));
  key.focus();
}
