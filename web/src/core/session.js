// The token, and what it may do.

/** Services behind one proxy share an origin, and differ in their paths. */
const KEY = `ranksweep token ${location.pathname}`;

export const session = {
  /** A tab keeps its own token, and a new tab starts with the one last used. */
  token: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "",
  isRefused: false,
  mayWrite: false,
};

/** An empty token signs out. @param {string} token */
export function signIn(token) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, token);
  Object.assign(session, { token, isRefused: false });
}

/** The token in a printed link. @param {string} link */
export function tokenIn(link) {
  return /#token=([^&\s]*)/.exec(link)?.[1];
}
