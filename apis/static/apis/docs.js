const domNode = document.getElementById("docs");
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.description,
  deepLinking: true,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: -1, // Each route shows its own schemas.
  validatorUrl: null, // The default is a service on another host.
});
