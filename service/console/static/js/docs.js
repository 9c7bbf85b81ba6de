/** Swagger UI would carry a form's inner state over as the text of the JSON body. */
const setRequestContentType =
  (original, { oas3Actions }) =>
  (change) => {
    oas3Actions.setRetainRequestBodyValueFlag({ value: false, pathMethod: change.pathMethod });
    oas3Actions.setRequestBodyValue({ value: undefined, pathMethod: change.pathMethod });
    return original(change);
  };

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  deepLinking: true,
  plugins: [() => ({ statePlugins: { oas3: { wrapActions: { setRequestContentType } } } })],
  // By default Swagger UI sends the document's address to its maker's validator.
  validatorUrl: null,
  tagsSorter: (a, b) => (b === "Sessions") - (a === "Sessions"),
  // The page shows a response only once it has ended, which a followed stream never does.
  requestInterceptor(request) {
    const address = new URL(request.url, location.href);
    if (!/\/sessions\/[^/]+\/events$/.test(address.pathname)) return request;
    address.searchParams.set("follow", "false");
    return Object.assign(request, { url: address.href });
  },
});
