import SwaggerUI from "swagger-ui-dist/swagger-ui-es-bundle.js";
import "swagger-ui-dist/swagger-ui.css";

// The validator would send the document's address to swagger.io.
SwaggerUI({ dom_id: "#reference", url: "openapi.json", validatorUrl: null, deepLinking: true });
