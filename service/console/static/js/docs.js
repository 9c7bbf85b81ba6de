SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  deepLinking: true,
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
