import { h } from "../core/dom.js";
import { listen } from "../core/events.js";
import { redraw } from "../core/frame.js";
import { forgetAll } from "../core/resources.js";
import { session, signIn, tokenIn } from "../core/session.js";
import { answersOf, field, prose } from "../ui/feedback.js";
import { pageHeader } from "../ui/layout.js";

/** @param {string} token */
export function useToken(token) {
  signIn(token);
  forgetAll();
  listen();
  redraw();
}

/** The address stays as it is, so that a link to an alert leads there afterwards. */
export function signInView() {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const given = answersOf(event).token.trim();
    useToken(tokenIn(given) ?? given);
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
