// Generated from the server's OpenAPI document by `npm run types`. Don't edit it.

export interface Operations {
  /** Store one message, or all of a batch or none. Beside `messages`, `conversation` is the default for each. */
  add: {
    given: NewMessages &
      Scope & {
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: PageMessage;
  };
  /** Page through one conversation or all. A filtered page may be short although `next` is set. */
  listMessages: {
    given: Scope & {
      conversation?: string | null;
      order?: "desc" | "asc";
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
      role?: string | null;
      speaker?: string | null;
      since?: string | null;
      until?: string | null;
      /** Only with this tag. */
      topic?: string;
      /** Only with this tag. */
      sentiment?: string;
      /** Only with this tag. */
      type?: string;
    };
    result: PageMessage;
  };
  /**
   * The newest messages within every limit, oldest first. A tool call is never parted from its results.
   *
   * With no limit on their number or size, they come 1,000 at a time, and `next` leads to the earlier ones.
   */
  history: {
    given: Scope & {
      conversation?: string | null;
      last?: number | null;
      /** Seconds. */
      within?: number | null;
      max_chars?: number | null;
      max_tokens?: number | null;
      role?: string | null;
      now?: string | null;
      /** The `next` of the page before. */
      after?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
      /** Only with this tag. */
      topic?: string;
      /** Only with this tag. */
      sentiment?: string;
      /** Only with this tag. */
      type?: string;
    };
    result: PageMessage;
  };
  message: {
    given: Scope & {
      id: string;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Message;
  };
  /** Erase a message and all that was derived from it. An unknown id erases nothing. */
  forgetMessage: {
    given: Scope & {
      id: string;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Erased;
  };
  /** Erase a conversation and all that was derived from it. */
  forgetConversation: {
    given: Scope & {
      conversation: string;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Erased;
  };
  /** The messages that best answer a query, by words and by meaning. */
  search: {
    given: Search &
      Scope & {
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: Found;
  };
  /** Search one user after another for up to two seconds, and give the best `k`. While `next` is set, users remain. */
  searchEveryone: {
    given: Search &
      Scope & {
        /** The `next` of the page before. */
        after?: string | null;
      };
    result: Found;
  };
  /** What the reply to a query needs, within a token budget. It never calls an LLM. */
  context: {
    given: ContextRequest &
      Scope & {
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: Context;
  };
  /** The stored summary of a conversation, or with none, of the person. */
  summary: {
    given: Scope & {
      conversation?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: StoredSummary;
  };
  /** Bring a summary up to date now. */
  summarize: {
    given: Scope & {
      conversation?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: StoredSummary;
  };
  /** The summaries of the conversations that best match `query`. */
  searchSummaries: {
    given: Scope & {
      query: string;
      k?: number;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageStoredSummary;
  };
  /** What an earlier reply drew on, as far as it still exists. */
  contextOfAReply: {
    given: Scope & {
      id: string;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: EarlierContext;
  };
  /** What holds now, or held at `as_of`, the most important first. `history` adds ended and planned facts. */
  facts: {
    given: Scope & {
      /** Search by meaning, words and their beginnings. */
      query?: string | null;
      as_of?: string | null;
      history?: boolean;
      category?: string | null;
      subject?: string | null;
      since?: string | null;
      until?: string | null;
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageFact;
  };
  /** Store a fact that no message gave. */
  addFact: {
    given: NewFact &
      Scope & {
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: Fact;
  };
  fact: {
    given: Scope & {
      id: string;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Fact;
  };
  /** Correct, pin or unpin a fact. It keeps its id, owner, sources and dates. */
  correctFact: {
    given: Correction &
      Scope & {
        id: string;
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: Fact;
  };
  /** Erase a fact, so that its messages never give it again. */
  forgetFact: {
    given: Scope & {
      id: string;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Erased;
  };
  /** Say that a fact is no longer true, from now or from `at`. It stays in the history. */
  endFact: {
    given: Scope & {
      id: string;
      at?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Fact;
  };
  /** Undo a wrong ending. */
  reopenFact: {
    given: Scope & {
      id: string;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Fact;
  };
  /** All facts, the ended and planned too, in the order in which they began. */
  timeline: {
    given: Scope & {
      subject?: string | null;
      relation?: string | null;
      since?: string | null;
      until?: string | null;
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageFact;
  };
  /** What ended what, and in whose words, the latest first. Reopening the ended fact undoes a change. */
  changes: {
    given: Scope & {
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageToldChange;
  };
  /** What has happened, oldest first, each once. */
  events: {
    given: Scope & {
      query?: string | null;
      subject?: string | null;
      since?: string | null;
      until?: string | null;
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageFact;
  };
  /** The whole graph, the relations around an entity, or with `to`, a shortest path between two. */
  graph: {
    given: Scope & {
      entity?: string | null;
      to?: string | null;
      depth?: number;
      as_of?: string | null;
      limit?: number;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Graph;
  };
  /** The named texts that are in every context. */
  blocks: {
    given: Scope & {
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageBlock;
  };
  /** Create or replace a block. */
  setBlock: {
    given: BlockText &
      Scope & {
        name: string;
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: Block;
  };
  /** Replace one passage of a block, or add a line. */
  editBlock: {
    given: BlockEdit &
      Scope & {
        name: string;
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: Block;
  };
  forgetBlock: {
    given: Scope & {
      name: string;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Erased;
  };
  /** Answer with a flow's memory and model, and store both turns. A call that fails or is abandoned stores nothing. */
  chat: {
    given: Chat &
      Scope & {
        /** Share the message with this space. The reply stays private. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: ChatReply;
  };
  /** Memory for a call that you make to a model yourself. If the turn edits an earlier one, that stops counting. */
  beginTurn: {
    given: TurnOpening &
      Scope & {
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: TurnMemory;
  };
  /** Store what is new of a turn that ends in the model's answer. The history is not stored again. */
  endTurn: {
    given: ChatSoFar &
      Scope & {
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: PageMessage;
  };
  /** The namespaces that have been written to, and that the key reaches. */
  namespaces: {
    given: Scope & {
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
    };
    result: PageStr;
  };
  /** The ids of a namespace's users, in a fixed but meaningless order. A user's key sees only its own. */
  users: {
    given: Scope & {
      /** A part of the id. */
      contains?: string;
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
    };
    result: PageStr;
  };
  /**
   * Erase all of a user: here, in the namespaces below, in flows' own stores and in Zep. Their keys are revoked.
   *
   * What they wrote in spaces goes too.
   */
  forgetUser: {
    given: Scope & {
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Erased;
  };
  /**
   * One user's, or with no user everyone's, the latest first. A page may be short although `next` is set.
   *
   * With filters, those in which one message meets them all.
   */
  conversations: {
    given: Scope & {
      /** A part of the title, or of the conversation's or the user's id. */
      contains?: string;
      /** Only the one with this id. */
      conversation?: string | null;
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
      role?: string | null;
      speaker?: string | null;
      since?: string | null;
      until?: string | null;
      /** Only with this tag. */
      topic?: string;
      /** Only with this tag. */
      sentiment?: string;
      /** Only with this tag. */
      type?: string;
    };
    result: PageUsersConversation;
  };
  /** Who speaks by name in the latest conversations, of one user or of all. The most frequent is first. */
  speakers: {
    given: Scope & {
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageStr;
  };
  /** Volume by day, tags and LLM usage, of one user or of all. Usage is counted for all time. */
  statistics: {
    given: Scope & {
      since?: string | null;
      until?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Statistics;
  };
  settings: {
    given: Scope & {
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Settings;
  };
  /** Turn facts, or recall across conversations, on or off, or set the time zone. */
  configure: {
    given: Switches &
      Scope & {
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: Settings;
  };
  /** The LLM calls made for a user. */
  usage: {
    given: Scope & {
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Usage;
  };
  /** Background jobs that failed the last time that they ran. */
  failures: {
    given: Scope & {
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageFailure;
  };
  /** Set what is kept of a conversation, a user, or with neither, each user of the namespace. */
  setRetention: {
    given: RetentionRule &
      Scope & {
        conversation?: string | null;
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: void;
  };
  removeRetention: {
    given: Scope & {
      conversation?: string | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: void;
  };
  /** Erase now what the retention rules no longer keep, and merge duplicate facts. */
  prune: {
    given: Pruning &
      Scope & {
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: PruneReport;
  };
  /** Return when embedding, extraction and summaries have caught up, in the namespace and those below it. */
  processPending: {
    given: Scope & {
      retry_parked?: boolean;
    };
    result: WorkReport;
  };
  /** The names of a user's spaces, or with no user, of all in the namespace. */
  spaces: {
    given: Scope & {
      /** A part of the name. */
      contains?: string;
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageStr;
  };
  /** Erase all of a space, and who was in it. Its members' own memory stays. */
  forgetSpace: {
    given: Scope & {
      space: string;
    };
    result: Erased;
  };
  members: {
    given: Scope & {
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
      space: string;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageMember;
  };
  /** Make the user a member, or change their right. A space begins with its first member. */
  join: {
    given: Joining &
      Scope & {
        space: string;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: Member;
  };
  /** Nothing of the space reaches the user from now on. What they wrote stays. Their own key may do this. */
  leave: {
    given: Scope & {
      space: string;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: void;
  };
  /** What the agent has said of itself, and the namespace in which the other routes find its memory. */
  selfDescription: {
    given: Scope & {
      /** The agent's name. */
      name: string;
    };
    result: AgentSelf;
  };
  /** Reply within the agent's current conversation with the user, and store both turns. */
  respond: {
    given: AgentRequest &
      Scope & {
        /** The agent's name. */
        name: string;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: AgentReply;
  };
  /** Each goal, with its value and source once they are known. Nothing is stored. */
  goals: {
    given: AgentGoals &
      Scope & {
        /** The agent's name. */
        name: string;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: PageGoal;
  };
  /** Search the agent's talks with everyone, except people whose recall is turned off. */
  recall: {
    given: AgentRecall &
      Scope & {
        /** The agent's name. */
        name: string;
      };
    result: PageRecollection;
  };
  /** What the agent knows of one user, or with none, of each. */
  otherMemory: {
    given: Scope & {
      /** The agent's name. */
      name: string;
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: PageOtherMemory;
  };
  /** End the agent's conversation with the user, and fold it into what the agent knows of them. */
  updateOtherMemory: {
    given: Scope & {
      /** The agent's name. */
      name: string;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: OtherMemory;
  };
  /** Let agents talk in a ring. Each request is a new talk, so it takes no Idempotency-Key. */
  letAgentsConverse: {
    given: Dialogue & Scope;
    result: PageUtterance;
  };
  /** Add the chats in a file or zip, whose format is told by its content. A second run adds nothing. */
  importFile: {
    given: {
      file: Blob;
    } & Scope & {
        /** The file's name. */
        name?: string | null;
        format?: string | null;
        /** The speaker who is this user. */
        me?: string | null;
        day_first?: boolean | null;
        timezone?: string | null;
        encoding?: string | null;
        /** For a table: a JSON object from field to header. */
        columns?: string | null;
        dry_run?: boolean;
        /** Send `progress` events, then `done` with the report. */
        stream?: boolean;
        /** Also bring back users who were erased. */
        restore_erased?: boolean;
        /** First take out what earlier imports of this file brought. */
        redo?: boolean;
        /** First take out the import with this id. */
        replaces?: string | null;
        /** This space's memory in place of the user's own. */
        space?: string | null;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: ImportReport;
  };
  /** Remove what an import added, and all that was derived from it. An unknown id removes nothing. */
  undoImport: {
    given: Scope & {
      /** From the import's report, or from the list of imports. */
      id: string;
      /** For an import that made each Flowise session a user. */
      all_users?: boolean;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Erased;
  };
  /** The user's imports of which something is still stored, the newest first. */
  imports: {
    given: Scope & {
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Response;
  };
  /** Add the chats of a Flowise export or SQLite file. Each session becomes a user, unless `user` takes them all. */
  importFlowise: {
    given: {
      file: Blob;
    } & Scope & {
        /** Read only this flow of the file. */
        source_flow?: string | null;
        dry_run?: boolean;
        /** Send `progress` events, then `done` with the report. */
        stream?: boolean;
        /** Also bring back users who were erased. */
        restore_erased?: boolean;
        /** Whose memory. A user's key supplies it. */
        user?: string | null;
      };
    result: ImportReport;
  };
  /** Download one conversation, or with none, all of a user as `jsonl`. */
  export: {
    given: Scope & {
      conversation?: string | null;
      format?: ("jsonl" | "openai" | "markdown" | "csv") | null;
      /** This space's memory in place of the user's own. */
      space?: string | null;
      /** Whose memory. A user's key supplies it. */
      user?: string | null;
    };
    result: Response;
  };
  /** Download every user of every namespace of the server's store, and the flows. */
  exportAll: {
    given: {};
    result: Response;
  };
  /** Add a whole export's users and flows. What the store has already is kept. */
  restore: {
    given: {
      file: Blob;
    } & {
      dry_run?: boolean;
      /** Send `progress` events, then `done` with the report. */
      stream?: boolean;
      /** Also bring back users who were erased. */
      restore_erased?: boolean;
    };
    result: ImportReport;
  };
  /** The flows whose namespace the key reaches. */
  listFlows: {
    given: {
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
    };
    result: PageFlow;
  };
  getFlow: {
    given: {
      id: string;
    };
    result: Flow;
  };
  /** Create or replace a flow. What is left out gets its default. A `version` that is out of date gets 409. */
  saveFlow: {
    given: FlowInput & {
      id: string;
      /** Take over the people whom a deleted flow with this id left. */
      inherit?: boolean;
    };
    result: Flow;
  };
  /** Its users' memory stays unless `erase` is set. The flow `default` goes back to what it was at the start. */
  deleteFlow: {
    given: {
      id: string;
      /** Erase its users too. */
      erase?: boolean;
    };
    result: Erased;
  };
  /** The stores that the flow used before, and that still hold some of its people. */
  leftBehind: {
    given: {
      id: string;
    };
    result: PageLeftBehind;
  };
  /** Move its people from such a store to the one that it uses now. A call that is cut short can be repeated. */
  movePeople: {
    given: {
      id: string;
      /** From the list of those left behind. */
      store: string;
    };
    result: Moved;
  };
  /** Make a flow of a chatflow that Flowise exported. Each node that can't be run is named in `unsupported`. */
  importFlowiseChatflow: {
    given: {
      document: object;
    } & {
      id: string;
      replace?: boolean;
      dry_run?: boolean;
      /** Take over the people whom a deleted flow with this id left. */
      inherit?: boolean;
    };
    result: ImportedFlow;
  };
  /** Each kind of node, with its options and their defaults. */
  listNodes: {
    given: {};
    result: PageNode;
  };
  /** The names that flows can use. Each stands for a variable ERSTWHILE_CREDENTIAL_<NAME>, which is never returned. */
  listCredentials: {
    given: {};
    result: PageStr;
  };
  /** Try a memory node's store, or a model, without saving anything. */
  testConnection: {
    given: ConnectionTest;
    result: Checked;
  };
  /** What the key reaches. It needs no key, and says whether one is needed. */
  whoAmI: {
    given: {};
    result: Me;
  };
  listKeys: {
    given: {
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
    };
    result: PageKey;
  };
  /** The secret is in this response alone. From the first key on, every request needs one. */
  createKey: {
    given: NewKey;
    result: KeyWithSecret;
  };
  /** It stops working at once, on every server of the store. */
  revokeKey: {
    given: {
      id: string;
    };
    result: Key;
  };
  /** Which key erased, exported, changed or added what, the newest first. */
  audit: {
    given: {
      /** The id of the key that made the request. */
      key?: string | null;
      /** In any namespace. It also finds a user who was erased. */
      user?: string | null;
      /** As for `user`. */
      space?: string | null;
      effect?: ("erased" | "exported" | "changed" | "added") | null;
      /** A conversation, message, fact, block, flow or key. */
      target?: string | null;
      since?: string | null;
      limit?: number;
      /** The `next` of the page before. */
      after?: string | null;
    };
    result: PageAuditEntry;
  };
  /** Check the store and the models, and say how to mend what is wrong. */
  doctor: {
    given: {};
    result: Checked;
  };
}
/** One message, or a batch in `messages`. */
export interface NewMessages {
  /** Text, or a list of parts. */
  content?:
    | string
    | {
        [k: string]: unknown;
      }[]
    | null;
  conversation?: string | null;
  role?: ("user" | "assistant" | "system" | "developer" | "tool") | null;
  speaker?: string | null;
  /** When it was said, in ISO 8601, or `unknown`. Default: now. */
  at?: string | null;
  id?: string | null;
  metadata?: {
    [k: string]: unknown;
  } | null;
  tool_calls?:
    | {
        [k: string]: unknown;
      }[]
    | null;
  tool_call_id?: string | null;
  messages?: NewMessage[] | null;
  /** Leave vectors to the worker. */
  defer?: boolean;
  /** Erase the conversation this many seconds from now. */
  ttl?: number | null;
}
export interface NewMessage {
  /** Text, or a list of parts. */
  content?:
    | string
    | {
        [k: string]: unknown;
      }[]
    | null;
  conversation?: string | null;
  role?: ("user" | "assistant" | "system" | "developer" | "tool") | null;
  speaker?: string | null;
  /** When it was said, in ISO 8601, or `unknown`. Default: now. */
  at?: string | null;
  id?: string | null;
  metadata?: {
    [k: string]: unknown;
  } | null;
  tool_calls?:
    | {
        [k: string]: unknown;
      }[]
    | null;
  tool_call_id?: string | null;
}
export interface PageMessage {
  items: Message[];
  next: string | null;
}
/**
 * One stored turn. `at` is when it was said; `sequence` is its place among all of the user's messages.
 *
 * One in a `space` has the id of the member who wrote it as its `author`, unless the application did.
 */
export interface Message {
  id: string;
  conversation: string;
  role: string;
  content:
    | string
    | {
        [k: string]: unknown;
      }[]
    | null;
  at: string | null;
  stored_at: string;
  sequence: number;
  speaker: string | null;
  metadata: {
    [k: string]: unknown;
  };
  tool_calls:
    | {
        [k: string]: unknown;
      }[]
    | null;
  tool_call_id: string | null;
  tags: {
    [k: string]: string;
  };
  dates: DateSpan[];
  space: string | null;
  author: string | null;
}
/** A time that a text mentions, in the speaker's zone. `end` is the first moment after it. */
export interface DateSpan {
  start: string;
  end: string;
  precision: "time" | "day" | "week" | "month" | "season" | "year";
  text: string;
}
/** What an erasure removed. It is false when that was nothing. */
export interface Erased {
  messages: number;
  conversations: number;
  facts: number;
  summaries: number;
  blocks: number;
}
export interface Search {
  role?: string | null;
  speaker?: string | null;
  since?: string | null;
  until?: string | null;
  metadata?: {
    [k: string]: unknown;
  } | null;
  tags?: {
    [k: string]: string;
  } | null;
  min_score?: number | null;
  query: string;
  k?: number;
  now?: string | null;
  conversation?: string | null;
  /** Only these of the user's. Default: all. */
  spaces?: string[] | null;
}
export interface Found {
  items: UsersHit[];
  next: string | null;
  notes: string[];
}
export interface UsersHit {
  message: Message;
  score: number;
  signals: {
    [k: string]: number;
  };
  user: string;
}
export interface ContextRequest {
  role?: string | null;
  speaker?: string | null;
  since?: string | null;
  until?: string | null;
  metadata?: {
    [k: string]: unknown;
  } | null;
  tags?: {
    [k: string]: string;
  } | null;
  min_score?: number | null;
  conversation?: string | null;
  budget?: number | null;
  policy?: PolicyChoice | null;
  style?: ("sections" | "numbered") | null;
  template?: string | null;
  show_tags?: boolean | null;
  /** Only these of the user's. Default: all. */
  spaces?: string[] | null;
  query?: string;
  now?: string | null;
  /**
   * Leave out the conversation's messages that have these texts.
   *
   * @maxItems 2000
   */
  in_prompt?: string[];
}
export interface PolicyChoice {
  type?: "buffer" | "window" | "summary" | "summary_buffer" | "long_term";
  min_score?: number | null;
  favor_topic?: boolean | null;
  last?: number | null;
  k?: number | null;
  max_tokens?: number | null;
  max_chars?: number | null;
}
/** What the next reply needs, as one text and as chat messages. Neither form is over the budget. */
export interface Context {
  text: string;
  messages: {
    [k: string]: unknown;
  }[];
  tokens: number;
  budget: number | null;
  sources: Source[];
  notes: string[];
}
/** Something that a context quotes. `id` is a message id, a fact id, a block name or a conversation id. */
export interface Source {
  kind: "block" | "fact" | "summary" | "recalled" | "recent";
  id: string;
  conversation: string | null;
  space: string | null;
}
/** The summary of a conversation, or with none, of the person. `lags` when later messages are not in it yet. */
export interface StoredSummary {
  conversation: string | null;
  text: string;
  lags: boolean;
}
export interface PageStoredSummary {
  items: StoredSummary[];
  next: string | null;
}
/**
 * `gone` counts the facts and recalled messages that have been erased since, and `shared` the pieces of spaces.
 *
 * `quoted` holds the messages that a reply with no LLM quotes, the one that gave the answer first.
 * `passage` is the sentence that gave the answer.
 */
export interface EarlierContext {
  passage: Passage | null;
  tokens: number;
  budget: number | null;
  recent: number;
  facts: Fact[];
  recalled: Message[];
  quoted: Message[];
  gone: number;
  shared: number;
}
/** A sentence of `message`. Unless the reply has `quoted` it, it is only the one that shares the most words. */
export interface Passage {
  text: string;
  message: Message;
  quoted: boolean;
}
/**
 * Something that a speaker told about their life. It holds from `valid_at` until `invalid_at`.
 *
 * `text` is in the speaker's words and `quote` is the sentence around it. `relation` and `value` are None for a plain
 * statement. `when` is the date that the speaker gave, with its precision. `sources` are message ids, and
 * `expired_sources` those of them whose messages have been pruned. `ended_by` holds the later words that ended it. A
 * fact that is `corrected` was reworded by hand, so nobody said its `text` and it has no `quote`. `role` is
 * "assistant" or "tool" if the words are not a person's. In a space, `author` is the member who told it.
 */
export interface Fact {
  id: string;
  text: string;
  category: string;
  subject: string;
  relation: string | null;
  value: string | null;
  importance: number;
  valid_at: string | null;
  invalid_at: string | null;
  sources: string[];
  status: "current" | "planned" | "expected" | "ended";
  pinned: boolean;
  quote: string;
  speaker: string | null;
  said_at: string | null;
  when: DateSpan | null;
  origin: "rules" | "llm" | "manual";
  expired_sources: string[];
  metadata: {
    [k: string]: unknown;
  };
  ended_by: string | null;
  corrected: boolean;
  role: string;
  author: string | null;
}
export interface PageFact {
  items: Fact[];
  next: string | null;
}
export interface NewFact {
  text: string;
  category?: string | null;
  subject?: string | null;
  relation?: string | null;
  value?: string | null;
  importance?: number | null;
  at?: string | null;
  pinned?: boolean;
  metadata?: {
    [k: string]: unknown;
  } | null;
  /** The id of a fact that ends with this one. */
  replaces?: string | null;
  until?: string | null;
}
export interface Correction {
  text?: string | null;
  value?: string | null;
  category?: string | null;
  importance?: number | null;
  metadata?: {
    [k: string]: unknown;
  } | null;
  pinned?: boolean | null;
}
export interface PageToldChange {
  items: ToldChange[];
  next: string | null;
}
/** `speaker`, `author` and `role` are those of the `source`. The role is None if that is not stored any more. */
export interface ToldChange {
  ended: Fact;
  successor: Fact | null;
  words: string | null;
  source: string | null;
  said_at: string | null;
  speaker: string | null;
  author: string | null;
  role: string | null;
}
/** Entities and the relations between them, nearest to the starting point first. */
export interface Graph {
  entities: Entity[];
  edges: Edge[];
}
/** A person, place or thing that facts are about. `aliases` are its other names, such as "user's sister". */
export interface Entity {
  name: string;
  aliases: string[];
}
/** A fact as a link between two entities, by their names. */
export interface Edge {
  source: string;
  relation: string;
  target: string;
  fact: Fact;
}
export interface PageBlock {
  items: Block[];
  next: string | null;
}
/** A named text that is in every context. `version` rises with each change. */
export interface Block {
  name: string;
  text: string;
  max_chars: number;
  version: number;
}
export interface BlockText {
  text: string;
  max_chars?: number | null;
  /** Write only if the block is still at this version. */
  version?: number | null;
}
export interface BlockEdit {
  /** A passage that stands there once, or empty to add a line. */
  old: string;
  new: string;
  version?: number | null;
}
/** An option that is left out is the flow's. */
export interface Chat {
  conversation?: string | null;
  budget?: number | null;
  policy?: PolicyChoice | null;
  style?: ("sections" | "numbered") | null;
  template?: string | null;
  show_tags?: boolean | null;
  /** Only these of the user's. Default: all. */
  spaces?: string[] | null;
  /** Text, or OpenAI-style parts. */
  text:
    | string
    | {
        [k: string]: unknown;
      }[];
  speaker?: string | null;
  /** Where the speaker is now, such as Europe/Berlin or +02:00. */
  timezone?: string | null;
  metadata?: {
    [k: string]: unknown;
  };
  /** Send the events `context`, `token` many times, and `done` or `error`. */
  stream?: boolean;
}
export interface ChatReply {
  text: string;
  question: Message;
  message: Message;
  context: Context;
  prompt: {
    [k: string]: unknown;
  }[];
}
export interface TurnOpening {
  /** The prompt's messages up to the model's last answer. */
  history?: TurnMessage[];
  /** All since then: the question, and any tool calls and replies. */
  turn: TurnMessage[];
  /** Default: `default`, which may hold any number of chats. */
  conversation?: string | null;
  /** No earlier turn is left out, so a new first message is an edit. */
  whole_history?: boolean;
  /** The most tokens of memory in a prompt. */
  budget?: number | null;
  /** Tokens beyond the budget for earlier questions' memory. */
  carry?: number | null;
}
export interface TurnMessage {
  role: "user" | "assistant" | "tool";
  content?:
    | string
    | {
        [k: string]: unknown;
      }[]
    | null;
  tool_calls?:
    | {
        [k: string]: unknown;
      }[]
    | null;
  tool_call_id?: string | null;
}
/**
 * `carried` has a text, which may be empty, to put before each of the prompt's last user messages.
 *
 * `passing` goes after that in the newest one.
 */
export interface TurnMemory {
  carried: string[];
  passing: string;
}
export interface ChatSoFar {
  /** The prompt's messages up to the model's last answer. */
  history?: TurnMessage[];
  /** All since then: the question, and any tool calls and replies. */
  turn: TurnMessage[];
  /** Default: `default`, which may hold any number of chats. */
  conversation?: string | null;
  /** No earlier turn is left out, so a new first message is an edit. */
  whole_history?: boolean;
}
export interface PageStr {
  items: string[];
  next: string | null;
}
export interface PageUsersConversation {
  items: UsersConversation[];
  next: string | null;
}
export interface UsersConversation {
  id: string;
  messages: number;
  first_at: string | null;
  last_at: string | null;
  last_sequence: number;
  expires_at: string | null;
  tags: {
    [k: string]: {
      [k: string]: number;
    };
  };
  undated: number;
  user: string;
  title: string | null;
  preview: string;
  match: Match | null;
}
/** The first message of a conversation that meets the filters. */
export interface Match {
  id: string;
  at: string | null;
  preview: string;
}
/**
 * Days are the speakers' own. With `approximate`, some long conversations are counted whole on their last day.
 *
 * `undated` counts the messages that have no time. They are on no day, and only in a period that has no bounds.
 */
export interface Statistics {
  users: number;
  conversations: number;
  messages: number;
  undated: number;
  volume: Day[];
  approximate: boolean;
  tags: {
    [k: string]: {
      [k: string]: number;
    };
  };
  usage: Usage;
  top_users: TopUser[];
}
export interface Day {
  day: string;
  messages: number;
}
/** The LLM calls made for one user. Tokens are estimated where the model reported none. */
export interface Usage {
  calls: number;
  prompt_tokens: number;
  completion_tokens: number;
}
export interface TopUser {
  user: string;
  messages: number;
  tokens: number;
}
/**
 * Whether facts are kept, whether a context draws on the user's other conversations, and their time zone.
 *
 * With no `timezone`, it is that of their latest message.
 */
export interface Settings {
  facts: boolean;
  recall: boolean;
  timezone: string | null;
}
export interface Switches {
  facts?: boolean | null;
  recall?: boolean | null;
  /** Such as Europe/Berlin, or "auto" for that of the latest message. */
  timezone?: string | null;
}
export interface PageFailure {
  items: Failure[];
  next: string | null;
}
/** Background work that failed. Once `parked`, it waits for `process_pending(retry_parked=True)`. */
export interface Failure {
  user: string;
  task: string;
  error: string;
  conversation: string | null;
  parked: boolean;
}
export interface RetentionRule {
  /** Seconds. */
  max_age?: number | null;
  max_messages?: number | null;
  keep_facts?: boolean;
}
export interface Pruning {
  /** In place of the namespace's stored rule. */
  retention?: RetentionRule | null;
  dry_run?: boolean;
}
/** What `prune` removed, or in a dry run would remove. */
export interface PruneReport {
  users: number;
  messages: number;
  conversations: number;
  merged_facts: number;
}
/** What `process_pending` did. All has caught up when there are no `failures`. */
export interface WorkReport {
  embedded: number;
  jobs: number;
  failures: Failure[];
}
export interface PageMember {
  items: Member[];
  next: string | null;
}
/** A user in a space. One who `instructs` can give standing instructions, blocks and pins to all its members. */
export interface Member {
  user: string;
  instructs: boolean;
}
export interface Joining {
  /** May give standing instructions, blocks and pins to all. Default: as before, or no. */
  instructs?: boolean | null;
}
export interface AgentSelf {
  name: string;
  namespace: string;
  self_description: string;
}
export interface AgentRequest {
  /** What to find out: names, or names with questions. */
  goals?:
    | string[]
    | {
        [k: string]: string;
      };
  persona?: string;
  min_score?: number;
  budget?: number;
  recall_across_people?: boolean;
  text: string;
}
/** `context` is null when the reply is that of an earlier request with the same Idempotency-Key. */
export interface AgentReply {
  text: string;
  message: Message;
  context: Context | null;
  goals: Goal[];
}
/** Something to find out about a person. `source` is the id of the message that gave the `value`. */
export interface Goal {
  name: string;
  value: string | null;
  source: string | null;
}
export interface AgentGoals {
  /** What to find out: names, or names with questions. */
  goals?:
    | string[]
    | {
        [k: string]: string;
      };
}
export interface PageGoal {
  items: Goal[];
  next: string | null;
}
export interface AgentRecall {
  query: string;
  k?: number;
  min_score?: number;
}
export interface PageRecollection {
  items: Recollection[];
  next: string | null;
}
/** A message from an agent's talks with `person`. */
export interface Recollection {
  person: string;
  hit: Hit;
}
/** A message that a search found. `signals` holds each signal's share of the ranking. */
export interface Hit {
  message: Message;
  score: number;
  signals: {
    [k: string]: number;
  };
}
export interface PageOtherMemory {
  items: OtherMemory[];
  next: string | null;
}
export interface OtherMemory {
  user: string;
  text: string;
}
export interface Dialogue {
  /** @maxItems 20 */
  agents: NamedAgent[];
  opening: string;
  turns?: number;
}
export interface NamedAgent {
  /** What to find out: names, or names with questions. */
  goals?:
    | string[]
    | {
        [k: string]: string;
      };
  persona?: string;
  min_score?: number;
  budget?: number;
  recall_across_people?: boolean;
  name: string;
}
export interface PageUtterance {
  items: Utterance[];
  next: string | null;
}
export interface Utterance {
  speaker: string;
  text: string;
}
/**
 * What an import added or, in a dry run, would add.
 *
 * `conversations` counts the new ones, and `extended` those that were there and grew. `existing`, `erased` and
 * `changed` count messages that an earlier import brought: they are stored, were erased since, or now differ in
 * the source. `skipped` counts records by reason. `assumed` maps an option to what was assumed without it.
 * `erased_users` names those in the source who were erased here: they are left out, unless `restore_erased` is set.
 * `id` is what `undo_import` takes, and is None if there is nothing to undo. `replaced` counts the messages of an
 * earlier import that were taken out first.
 */
export interface ImportReport {
  conversations: number;
  messages: number;
  extended: number;
  existing: number;
  erased: number;
  changed: number;
  users: number;
  formats: string[];
  speakers: string[];
  skipped: {
    [k: string]: number;
  };
  assumed: {
    [k: string]: string;
  };
  notes: string[];
  dry_run: boolean;
  erased_users: string[];
  id: string | null;
  replaced: number;
}
export interface PageFlow {
  items: Flow[];
  next: string | null;
}
export interface Flow {
  /** Taken from the path. */
  id: string;
  name: string;
  /** Default: `<the server's>/flows/<id>`; for `default`, the server's. */
  namespace: string;
  model: ModelSettings;
  prompt: PromptSettings;
  memory: MemorySettings;
  access: Access;
  /** Settings for the embedded chat. Anyone can read them. */
  widget: {
    [k: string]: unknown;
  };
  /** The editor's layout, kept as it is. */
  canvas: {
    [k: string]: unknown;
  };
  /** Send the one that you read, or 0 for a new flow. None skips the check. */
  version: number | null;
  /** Ignored when sent. */
  warnings: string[];
}
/** With no `url`, the server's LLM is used. */
export interface ModelSettings {
  /** Such as https://api.openai.com/v1. Default: the server's LLM. */
  url: string | null;
  /** Such as gpt-4o-mini. */
  name: string | null;
  /** A name: the server's ERSTWHILE_CREDENTIAL_<NAME> holds the API key. */
  credential: string | null;
  /** Higher is more varied. */
  temperature: number | null;
  /** From 0 to 1. */
  top_p: number | null;
  /** The longest reply. */
  max_tokens: number | null;
  /** Seconds of silence. */
  timeout: number | null;
}
/** The instructions for the model, and how memory is laid out in them. */
export interface PromptSettings {
  /** {chat_history} stands for the memory, and all else is sent as it is. Without it, memory follows. */
  template: string;
  /** How memory is laid out. */
  style: "sections" | "numbered";
}
/** `GET /v1/nodes` lists each type's options. */
export interface MemorySettings {
  type:
    | "longTermMemory"
    | "bufferMemory"
    | "bufferWindowMemory"
    | "conversationSummaryMemory"
    | "conversationSummaryBufferMemory"
    | "DynamoDBChatMemory"
    | "MongoDBAtlasChatMemory"
    | "RedisBackedChatMemory"
    | "upstashRedisBackedChatMemory"
    | "ZepMemory"
    | "ZepMemoryCloud";
  options: {
    [k: string]: unknown;
  };
}
export interface Access {
  /** Visitors without a key may chat, in an id space of their own. */
  public: boolean;
  /** The sites whose pages may call it; `*` is all. */
  allowed_origins: string[];
  /** With none, only visitors are limited: to 30 a minute. */
  rate_limit: RateLimit | null;
  /** Visitors may name any session, as in Flowise. */
  open_sessions: boolean;
  /** What a caller with a key may override. */
  overrides: (
    | "sessionTTL"
    | "k"
    | "windowSize"
    | "maxTokenLimit"
    | "budget"
    | "systemMessagePrompt"
    | "modelName"
    | "temperature"
    | "maxTokens"
    | "topP"
  )[];
}
/** For each client address, on each server. */
export interface RateLimit {
  requests: number;
  seconds: number;
}
export interface FlowInput {
  /** Taken from the path. */
  id?: string;
  name?: string;
  /** Default: `<the server's>/flows/<id>`; for `default`, the server's. */
  namespace?: string;
  model?: ModelSettingsInput;
  prompt?: PromptSettingsInput;
  memory?: MemorySettingsInput;
  access?: AccessInput;
  /** Settings for the embedded chat. Anyone can read them. */
  widget?: {
    [k: string]: unknown;
  };
  /** The editor's layout, kept as it is. */
  canvas?: {
    [k: string]: unknown;
  };
  /** Send the one that you read, or 0 for a new flow. None skips the check. */
  version?: number | null;
  /** Ignored when sent. */
  warnings?: string[];
}
/** With no `url`, the server's LLM is used. */
export interface ModelSettingsInput {
  /** Such as https://api.openai.com/v1. Default: the server's LLM. */
  url?: string | null;
  /** Such as gpt-4o-mini. */
  name?: string | null;
  /** A name: the server's ERSTWHILE_CREDENTIAL_<NAME> holds the API key. */
  credential?: string | null;
  /** Higher is more varied. */
  temperature?: number | null;
  /** From 0 to 1. */
  top_p?: number | null;
  /** The longest reply. */
  max_tokens?: number | null;
  /** Seconds of silence. */
  timeout?: number | null;
}
/** The instructions for the model, and how memory is laid out in them. */
export interface PromptSettingsInput {
  /** {chat_history} stands for the memory, and all else is sent as it is. Without it, memory follows. */
  template?: string;
  /** How memory is laid out. */
  style?: "sections" | "numbered";
}
/** `GET /v1/nodes` lists each type's options. */
export interface MemorySettingsInput {
  type?:
    | "longTermMemory"
    | "bufferMemory"
    | "bufferWindowMemory"
    | "conversationSummaryMemory"
    | "conversationSummaryBufferMemory"
    | "DynamoDBChatMemory"
    | "MongoDBAtlasChatMemory"
    | "RedisBackedChatMemory"
    | "upstashRedisBackedChatMemory"
    | "ZepMemory"
    | "ZepMemoryCloud";
  options?: {
    [k: string]: unknown;
  };
}
export interface AccessInput {
  /** Visitors without a key may chat, in an id space of their own. */
  public?: boolean;
  /** The sites whose pages may call it; `*` is all. */
  allowed_origins?: string[];
  /** With none, only visitors are limited: to 30 a minute. */
  rate_limit?: RateLimitInput | null;
  /** Visitors may name any session, as in Flowise. */
  open_sessions?: boolean;
  /** What a caller with a key may override. */
  overrides?: (
    | "sessionTTL"
    | "k"
    | "windowSize"
    | "maxTokenLimit"
    | "budget"
    | "systemMessagePrompt"
    | "modelName"
    | "temperature"
    | "maxTokens"
    | "topP"
  )[];
}
/** For each client address, on each server. */
export interface RateLimitInput {
  requests?: number;
  seconds?: number;
}
export interface PageLeftBehind {
  items: LeftBehind[];
  next: string | null;
}
/**
 * `store` is `server`, or the id of a flow's own. With `shared`, calls that name no flow read these people too.
 *
 * `problem` says why the store could not be read.
 */
export interface LeftBehind {
  store: string;
  label: string;
  people: number;
  messages: number;
  shared: boolean;
  problem: string | null;
}
export interface Moved {
  people: number;
  messages: number;
}
export interface ImportedFlow {
  flow: Flow;
  unsupported: Unsupported[];
  notes: string[];
}
export interface Unsupported {
  id: string;
  name: string;
  label: string;
  reason: string;
}
export interface PageNode {
  items: Node[];
  next: string | null;
}
export interface Node {
  type: string;
  label: string;
  description: string;
  options: Option[];
  category: "memory" | "model" | "prompt";
  needs_model: boolean;
  connects: boolean;
}
export interface Option {
  name: string;
  label: string;
  kind: "text" | "multiline" | "integer" | "number" | "boolean" | "choice" | "url" | "credential";
  description: string;
  default: unknown;
  required: boolean;
  advanced: boolean;
  choices: string[];
  minimum: number;
  maximum: number;
}
export interface ConnectionTest {
  memory?: MemorySettingsInput | null;
  model?: ModelSettingsInput | null;
}
export interface Checked {
  ok: boolean;
  findings: Finding[];
}
/** One line of `doctor`'s report. A warning or a failure says how to mend it. */
export interface Finding {
  level: "ok" | "warning" | "failure";
  subject: string;
  detail: string;
}
/** `key` is the id of the key, as the audit record gives it. */
export interface Me {
  authenticated: boolean;
  keys_required: boolean;
  key: string | null;
  key_name: string | null;
  scope: ("admin" | "namespace" | "user") | null;
  namespace: string | null;
  user: string | null;
  read_only: boolean;
  expires_at: string | null;
  version: string;
  llm: boolean;
  embedder: boolean;
}
export interface PageKey {
  items: Key[];
  next: string | null;
}
/** One of a server's keys, without its secret. */
export interface Key {
  id: string;
  name: string | null;
  scope: "admin" | "namespace" | "user";
  namespace: string | null;
  user: string | null;
  created_at: string;
  revoked_at: string | null;
  expires_at: string | null;
  read_only: boolean;
}
export interface NewKey {
  scope: "admin" | "namespace" | "user";
  name?: string | null;
  namespace?: string | null;
  user?: string | null;
  read_only?: boolean;
  expires_at?: string | null;
  /** Seconds, in place of `expires_at`. */
  expires_in?: number | null;
}
export interface KeyWithSecret {
  id: string;
  name: string | null;
  scope: "admin" | "namespace" | "user";
  namespace: string | null;
  user: string | null;
  created_at: string;
  revoked_at: string | null;
  expires_at: string | null;
  read_only: boolean;
  key: string;
}
export interface PageAuditEntry {
  items: AuditEntry[];
  next: string | null;
}
/**
 * One request that erased, exported, changed or added something.
 *
 * `user` is None once they are erased, and `user_digest` too if the request concerned no single user. `target` is the
 * id of a flow or a key, or the digest of any other id. A request that has `failed` may have done part of its work.
 */
export interface AuditEntry {
  at: string;
  key: string;
  effect: "erased" | "exported" | "changed" | "added";
  action: string;
  namespace: string | null;
  user: string | null;
  user_digest: string | null;
  target: string | null;
  counts: {
    [k: string]: number;
  };
  failed: boolean;
  space: string | null;
  space_digest: string | null;
}
/** What is still stored of one import. `conversation` is the first that it wrote to, and `title` is that one's. */
export interface Import {
  id: string;
  at: string;
  messages: number;
  conversations: number;
  conversation: string;
  title: string | null;
}
export interface Scope {
  /** Default: the key's, or else the server's. */
  namespace?: string | null;
  /** Use this flow's namespace and store. */
  flow?: string | null;
  /** Use the id space of visitors without a key. */
  visitors?: boolean;
}
