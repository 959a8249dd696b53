/** The lines of a streamed response, as they arrive. A reader that stops early closes the connection. */
export declare function lines(response: Response): AsyncGenerator<string>;
