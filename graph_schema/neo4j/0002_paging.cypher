// Format 2. hgmem runs this in one transaction, which touches no node.

// This index's name records that the migration has run.
CREATE INDEX hgmem_format_2 IF NOT EXISTS FOR (n:User) ON (n._hgmem_format_2);

CREATE CONSTRAINT hgmem_posting_key IF NOT EXISTS FOR (n:Posting) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_posting_put IF NOT EXISTS FOR (n:Posting) ON (n._hgmem_put);
CREATE INDEX hgmem_posting_group IF NOT EXISTS FOR (n:Posting) ON (n._hgmem_group);
CREATE INDEX hgmem_posting_shelf IF NOT EXISTS FOR (n:Posting) ON (n._hgmem_shelf);
CREATE INDEX hgmem_posting_id IF NOT EXISTS FOR (n:Posting) ON (n.id);
CREATE INDEX hgmem_posting_user_id IF NOT EXISTS FOR (n:Posting) ON (n.user_id);

// One user's nodes in order of id, for paging.
CREATE INDEX hgmem_user_page IF NOT EXISTS FOR (n:User) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_conversation_page IF NOT EXISTS FOR (n:Conversation) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_message_page IF NOT EXISTS FOR (n:Message) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_entity_page IF NOT EXISTS FOR (n:Entity) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_event_page IF NOT EXISTS FOR (n:Event) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_fact_page IF NOT EXISTS FOR (n:Fact) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_preference_page IF NOT EXISTS FOR (n:Preference) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_episode_page IF NOT EXISTS FOR (n:Episode) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_summary_page IF NOT EXISTS FOR (n:Summary) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_profile_page IF NOT EXISTS FOR (n:Profile) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_feedback_page IF NOT EXISTS FOR (n:Feedback) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_forgotten_page IF NOT EXISTS FOR (n:Forgotten) ON (n.user_id, n._hgmem);
CREATE INDEX hgmem_posting_page IF NOT EXISTS FOR (n:Posting) ON (n.user_id, n._hgmem);
