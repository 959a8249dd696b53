import { MessageCircle, SquarePen } from "lucide-react";
import { useState } from "react";
import { Chat } from "../chat/Chat";
import { randomId } from "../lib/ids";
import { PersonPicker } from "../shell/PersonPicker";
import { useSession } from "../shell/session";
import { IconButton } from "../ui/Button";
import { Empty, Notice } from "../ui/States";

const newChat = (user: string) => ({ user, id: randomId(), resumed: false });

export function TryFlow({ flow, dirty }: { flow: string; dirty: boolean }) {
  const { me } = useSession();
  const [chat, setChat] = useState(() => newChat(me.user ?? "tester"));
  return (
    <>
      <div className="stack tight try-tools">
        <div className="row">
          <div className="grow">
            <PersonPicker scope={{ flow }} value={chat.user} onChange={(user) => setChat(newChat(user))} />
          </div>
          <IconButton icon={SquarePen} label="New chat" onClick={() => setChat(newChat(chat.user))} />
        </div>
        {dirty && <Notice tone="warn">This chat runs the saved flow. Save to try your changes.</Notice>}
      </div>
      <Chat
        key={chat.id}
        person={{ flow, user: chat.user }}
        conversation={chat.id}
        draftName={`try ${flow}`}
        resumed={chat.resumed}
        onAnswered={() => setChat({ ...chat, resumed: true })}
        welcome={() => (
          <Empty icon={MessageCircle} title="Try the flow">
            Under each reply, you can see what its memory put in the prompt.
          </Empty>
        )}
      />
    </>
  );
}
