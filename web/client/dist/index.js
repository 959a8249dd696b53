export { Erstwhile } from "./client.js";
export { Connection, ErstwhileError } from "./connection.js";
