// The token, and what it may do.

/** The key holds the path, because services behind one proxy share an origin and its storage. */
const STORAGE_KEY = `ranksweep token ${location.pathname}`;

export const session = {
  /** A tab keeps its own token, and a new tab starts with the one last used. */
  token: sessionStorage.getItem(STORAGE_KEY) ?? localStorage.getItem(STORAGE_KEY) ?? "",
  isRefused: false,
  mayWrite: false,
};

/**
 * Stores a token for this tab and for tabs that are opened later. An empty token signs out.
 * @param {string} token
 */
export function signIn(token) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(STORAGE_KEY, token);
  session.token = token;
  session.isRefused = false;
}

/**
 * Returns the token in a link that `ranksweep serve` printed, or undefined if it has none.
 * @param {string} link
 */
export function tokenInLink(link) {
  return /#token=([^&\s]*)/.exec(link)?.[1];
}
