// Light or dark: the system's choice, until the user makes another.

import { redraw } from "./frame.js";

const STORAGE_KEY = "ranksweep theme";
const systemPrefersDark = matchMedia("(prefers-color-scheme: dark)");
systemPrefersDark.addEventListener("change", redraw);

const systemTheme = () => (systemPrefersDark.matches ? "dark" : "light");

export function theme() {
  return localStorage.getItem(STORAGE_KEY) ?? systemTheme();
}

export function otherTheme() {
  return theme() === "dark" ? "light" : "dark";
}

/**
 * Switches between light and dark. Switching back to the system's theme forgets the user's choice,
 * so that the page follows the system again.
 */
export function switchTheme() {
  if (otherTheme() === systemTheme()) localStorage.removeItem(STORAGE_KEY);
  else localStorage.setItem(STORAGE_KEY, otherTheme());
  redraw();
}
