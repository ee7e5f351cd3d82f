// The API's documentation, drawn from its OpenAPI description.
import { h, request, table } from "./dom.js";

function kindOf(schema) {
  if (schema.anyOf) return schema.anyOf.map(kindOf).join(" or ");
  if (schema.enum) return schema.enum.join(" or ");
  return schema.type === "array" ? `list of (${kindOf(schema.items)})` : schema.type;
}

function route(path, method, about, schemas) {
  const body = about.requestBody?.content["application/json"].schema.$ref.split("/").pop();
  const fields = Object.entries(schemas[body]?.properties ?? {}).map(([name, schema]) =>
    ({ name, schema, description: schema.description, required: schemas[body].required.includes(name) }));
  const rows = [...(about.parameters ?? []), ...fields].map(({ name, schema, description, required }) =>
    [h("code", null, name), kindOf(schema), required ? "required" : String(schema.default ?? ""), description]);
  return h("section", null,
    h("h2", null, h("code", null, `${method.toUpperCase()} ${path}`)),
    h("p", null, about.description),
    rows.length > 0 && table(path, [body ? "JSON field" : "Parameter", "Type", "Default", ""], rows));
}

export async function docs() {
  const { paths, components } = await (await request("/openapi.json")).json();
  return [
    "API",
    h("p", null, "An error has a status from 400 up, and JSON with the key ", h("code", null, "error"),
      ". Programs can read all this as ", h("a", { href: "/openapi.json" }, "OpenAPI"), "."),
    Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, about]) => route(path, method, about, components.schemas))),
  ];
}
