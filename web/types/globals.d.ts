// Types that any JSDoc comment can use.
// `npm run types` makes api.d.ts from the service's OpenAPI document.

type Api = import("./api").components["schemas"];
type Paths = import("./api").paths;
type Method = "get" | "post" | "put" | "patch" | "delete";

/** The API paths that support a method. */
type PathFor<M extends Method> = {
  [P in keyof Paths]: Paths[P][M] extends { responses: unknown } ? P : never;
}[keyof Paths];

/** Turns "no parameters" into `unknown`, which adds nothing to an intersection. */
type OrUnknown<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;

/** An operation's path and query parameters, in one object. */
type Params<Operation> = Operation extends { parameters: { path?: infer P; query?: infer Q } }
  ? OrUnknown<P> & OrUnknown<Q>
  : never;

/** The value of a body: its JSON if it has any, and otherwise text. */
type Content<C> = C extends { "application/json": infer Json } ? Json : string;

/** What an operation answers when it succeeds. */
type Answer<Operation> = Operation extends { responses: { 200: { content: infer C } } }
  ? Content<C>
  : Operation extends { responses: { 201: { content: infer C } } }
    ? Content<C>
    : undefined;

/** What an operation takes as its body. */
type Payload<Operation> = Operation extends { requestBody: { content: infer C } }
  ? C extends { "application/toml": unknown } | { "text/plain": unknown }
    ? string | Blob
    : Content<C>
  : undefined;

type VNode = import("../src/core/dom.js").VNode;
type Child = VNode | string | number | false | null | undefined | Child[];

/** The part of an address after `?`. An empty value leaves its key out. */
type Query = Record<string, string | number | null | undefined>;

type Trace = Partial<import("plotly.js").PlotData>;
type Layout = Partial<import("plotly.js").Layout>;
type LayoutAxis = Partial<import("plotly.js").LayoutAxis>;
type Shape = Partial<import("plotly.js").Shape>;
type Annotation = Partial<import("plotly.js").Annotations>;
type Figure = { data: Trace[]; layout: Layout };

/** What a chart is drawn for: its width in pixels, and the theme's colours. */
type Canvas = import("../src/charts/theme.js").Canvas;

interface Window {
  Plotly: typeof import("plotly.js");
}
