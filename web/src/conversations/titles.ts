import type { UsersConversation } from "../api/types";
import { looksRandom } from "../lib/ids";

export const titleOf = (id: string, outline: UsersConversation | undefined) =>
  outline?.title || (looksRandom(id) && outline?.preview) || id;
