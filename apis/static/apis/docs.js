// The server must try a customer's own routes after those below it. A reader wants them first.
const placeOf = (operation) => operation.get("path").replace(/{\w+}/g, "*");

const domNode = document.getElementById("docs");
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.description,
  operationsSorter: (one, other) => placeOf(one).localeCompare(placeOf(other)),
  deepLinking: true,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: -1, // Each route shows its own schemas.
  validatorUrl: null, // The default is a service on another host.
});
