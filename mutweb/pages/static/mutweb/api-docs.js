const docs = document.getElementById("api-docs");
// By default Swagger UI sends the schema's address to a validator on the internet.
SwaggerUIBundle({ url: docs.dataset.schema, domNode: docs, validatorUrl: null, defaultModelsExpandDepth: -1 });
