import { Connection, encoded } from "./connection.js";
import { ROUTES } from "./routes.js";
/** A method for each route of the REST API. Each takes the route's parameters and fields in one object. */
export class Erstwhile {
    #connection;
    #scope;
    constructor({ namespace, flow, visitors, ...options } = {}) {
        this.#connection = new Connection(options);
        this.#scope = { namespace, flow, visitors };
        Object.assign(this, this.#methods(Object.entries(ROUTES)));
    }
    user(id) {
        // Without a user, some routes act on everyone.
        if (typeof id !== "string" || !id)
            throw new TypeError('A user id must be a text, such as "ada".');
        const routes = Object.entries(ROUTES).filter(([, route]) => route.query.includes("user"));
        return this.#methods(routes, { user: id });
    }
    #methods(routes, fixed = {}) {
        const method = (route) => (given, options) => this.#call(route, { ...given, ...fixed }, options);
        return Object.fromEntries(routes.map(([name, route]) => [name, method(route)]));
    }
    async #call(route, given, options = {}) {
        const take = (name) => {
            const value = given[name];
            delete given[name];
            return value;
        };
        const path = route.path.replace(/{(\w+)}/g, (_, name) => {
            const value = take(name);
            if (!value)
                throw new TypeError(`This call needs "${name}".`);
            return encoded(value);
        });
        const query = Object.fromEntries(route.query.map((name) => [name, take(name) ?? this.#scope[name]]));
        const body = route.body === "fields" ? given : route.body && take(route.body);
        if (route.body === "file" && !(body instanceof Blob))
            throw new TypeError('"file" must be a Blob or a File.');
        // What is left over is sent too, so that the server refuses a mistyped name.
        const request = { ...options, query: { ...query, ...(body !== given && given) }, body };
        return this.#connection[route.givesFile ? "send" : "call"](route.method, path, request);
    }
}
