import { BookUser, ChartColumn, MessageCircle, MessagesSquare, Upload, UsersRound, Workflow } from "lucide-react";
import { ChatPage } from "../chat/ChatPage";
import { ConversationsPage } from "../conversations/ConversationsPage";
import { FlowsPage } from "../flows/FlowsPage";
import { ImportPage } from "../importing/ImportPage";
import { InsightsPage } from "../insights/InsightsPage";
import { KeysPage } from "../keys/KeysPage";
import { MemoryPage } from "../memory/MemoryPage";
import { SpacesPage } from "../spaces/SpacesPage";

export const PAGES = [
  { path: "", title: "Chat", icon: MessageCircle, View: ChatPage },
  { path: "memory", title: "Memory", icon: BookUser, View: MemoryPage },
  { path: "spaces", title: "Spaces", icon: UsersRound, View: SpacesPage },
  { path: "conversations", title: "Conversations", icon: MessagesSquare, View: ConversationsPage },
  { path: "insights", title: "Insights", icon: ChartColumn, View: InsightsPage },
  { path: "flows", title: "Flows", icon: Workflow, View: FlowsPage },
  { path: "import", title: "Import", icon: Upload, View: ImportPage },
];

export const KEYS = { path: "keys", title: "Keys", View: KeysPage };
