SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  deepLinking: true,
  // By default Swagger UI sends the document's address to its maker's validator.
  validatorUrl: null,
});
