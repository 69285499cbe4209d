// Signing in and out.

import { Problem } from "../core/api.js";
import { h } from "../core/dom.js";
import { listenForEvents } from "../core/events.js";
import { redraw } from "../core/frame.js";
import { forgetResources } from "../core/resources.js";
import {
  forgetTokens,
  ownerToken,
  rememberedToken,
  rememberToken,
  session,
  signIn,
  tokenInLink,
} from "../core/session.js";
import { button } from "../ui/buttons.js";
import { field, submittedFields } from "../ui/forms.js";
import { pageHeader } from "../ui/layout.js";
import { showProblem } from "../ui/messages.js";
import { prose } from "../ui/prose.js";

/** Whether this tab's token is new, and the service has yet to accept it. */
let isOnTrial = true;

/**
 * Switches this tab to a token, and fetches everything anew with it.
 * @param {string} token
 */
export function useToken(token) {
  signIn(token);
  isOnTrial = true;
  forgetResources();
  listenForEvents();
  redraw();
}

export function signOut() {
  forgetTokens();
  useToken("");
}

/**
 * Stores a new token once the service has said what it may do.
 * @param {{read_only: boolean} | undefined} server
 */
export function keepAcceptedToken(server) {
  if (!isOnTrial || !server) return;
  isOnTrial = false;
  rememberToken({ isReadOnly: server.read_only });
}

/** Goes back to the stored token if a link's was refused, or was cut off altogether. */
export function dropUselessToken() {
  const storedToken = rememberedToken();
  const isUseless = session.isRefused || !session.token;
  if (!isUseless || !storedToken || storedToken === session.token) return;
  useToken(storedToken);
  const detail = "The service does not accept that link's token, which may be cut off.";
  showProblem(new Problem({ detail, help: "You are signed in as before." }));
}

/** Signs this tab out or in, if another tab has done so. */
export function followOtherTabs() {
  const storedToken = rememberedToken();
  const isSignedIn = Boolean(session.token) && !session.isRefused;
  const shouldFollow = isSignedIn ? !storedToken : storedToken !== session.token;
  if (shouldFollow) useToken(storedToken);
}

/** Draws the way back for an owner who has opened the read-only link. */
export function ownerButton() {
  const token = ownerToken();
  return token && button("Use your own token", () => useToken(token), { look: "quiet" });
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
