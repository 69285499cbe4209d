// Signing in and out.

import { h } from "../core/dom.js";
import { listenForEvents } from "../core/events.js";
import { redraw } from "../core/frame.js";
import { forgetResources } from "../core/resources.js";
import { session, signIn, tokenInLink } from "../core/session.js";
import { field, submittedFields } from "../ui/forms.js";
import { pageHeader } from "../ui/layout.js";
import { prose } from "../ui/prose.js";

/**
 * Switches to a token, and fetches everything anew with it. An empty token signs out.
 * @param {string} token
 */
export function useToken(token) {
  signIn(token);
  forgetResources();
  listenForEvents();
  redraw();
}

/**
 * Draws the form that asks for a token. It leaves the address alone, so that someone who followed a
 * link to an alert gets there after signing in.
 */
export function signInView() {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const linkOrToken = submittedFields(event).token.trim();
    useToken(tokenInLink(linkOrToken) ?? linkOrToken);
  };
  const advice =
    "Open the link that `ranksweep serve` printed, or paste it here. " +
    "The token is also in `server.json`, in the service's data folder.";
  return h(
    "form.card.sign-in",
    { onsubmit },
    pageHeader("Sign in"),
    session.isRefused &&
      h("p.callout.bad", { role: "alert" }, "The service does not accept this token."),
    h("p.muted", prose(advice)),
    field(
      "Link or token",
      h("input", { name: "token", type: "password", required: true, autocomplete: "off" }),
    ),
    h("button.button.primary", "Open the dashboard"),
  );
}
