// The token, and what it may do. The browser remembers one token of each kind once the service has
// accepted it, and each tab remembers only which kind it uses.

/** The keys hold the path, because services behind one proxy share an origin and its storage. */
const OWNER_KEY = `ranksweep token ${location.pathname}`;
const READER_KEY = `ranksweep read-only token ${location.pathname}`;
const TAB_KEY = `ranksweep kind of token ${location.pathname}`;

export const session = {
  token: rememberedToken(),
  isRefused: false,
  mayWrite: false,
};

/** Returns the token that this tab should use. A new tab prefers the owner's. */
export function rememberedToken() {
  const keys = [sessionStorage.getItem(TAB_KEY) ?? OWNER_KEY, OWNER_KEY, READER_KEY];
  return keys.map((key) => localStorage.getItem(key)).find(Boolean) ?? "";
}

/** Returns the owner's token, if the browser remembers it. */
export function ownerToken() {
  return localStorage.getItem(OWNER_KEY);
}

/**
 * Uses a token in this tab. It is not stored until the service has accepted it.
 * @param {string} token
 */
export function signIn(token) {
  session.token = token;
  session.isRefused = false;
}

/**
 * Stores this tab's token, which the service has accepted.
 * @param {{isReadOnly: boolean}} rights
 */
export function rememberToken({ isReadOnly }) {
  const key = isReadOnly ? READER_KEY : OWNER_KEY;
  localStorage.setItem(key, session.token);
  sessionStorage.setItem(TAB_KEY, key);
  // Earlier releases stored either kind under the owner's key.
  if (isReadOnly && ownerToken() === session.token) localStorage.removeItem(OWNER_KEY);
}

/** Forgets both tokens, which signs every tab out. */
export function forgetTokens() {
  for (const key of [OWNER_KEY, READER_KEY]) localStorage.removeItem(key);
}

/**
 * Returns the token in a link that `ranksweep serve` printed, or undefined if it has none.
 * @param {string} link
 */
export function tokenInLink(link) {
  return /#token=([^&\s]*)/.exec(link)?.[1];
}
