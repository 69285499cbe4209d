// Light or dark: the system's choice, until the user makes another.

import { redraw } from "./frame.js";

const KEY = "ranksweep theme";
const system = matchMedia("(prefers-color-scheme: dark)");
system.addEventListener("change", redraw);

const systemTheme = () => (system.matches ? "dark" : "light");

export function theme() {
  return localStorage.getItem(KEY) ?? systemTheme();
}

export function otherTheme() {
  return theme() === "dark" ? "light" : "dark";
}

export function switchTheme() {
  if (otherTheme() === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, otherTheme());
  redraw();
}
