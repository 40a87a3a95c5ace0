package transcript

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/skiff/skiff/message"
)

const (
	summarized   = "The earlier part of this conversation was replaced to save room. The Recall tool can still search and show all of it."
	importNotice = "Up to here this conversation ran in Claude Code; it now goes on in skiff. Use only the tools that you are offered now. " +
		"Its background commands and sub-agents have ended. Read a file again before you change it."
)

// A converter turns Claude Code's rows into records. Those spread a reply over a row
// for each block, among which results arrive as their calls end, so it holds back one
// exchange at a time.
type converter struct {
	put func(Record)

	reply     *Record
	replyID   string                   // the id that the service gave the reply
	calls     map[string]message.Block // those that have no result yet
	results   map[string]Record
	following []Record

	first    string            // the first record that the model sees
	records  map[string]string // for each row taken, the record at which a summary may stop, if any
	boundary *claudeRow        // a compaction whose summary has yet to come
	tasks    claudeTasks
}

func (c *converter) take(r *claudeRow, onBranch bool) {
	if _, again := c.records[r.UUID]; again {
		return
	}
	sameReply := c.reply != nil && r.Message.ID == c.replyID
	switch {
	case r.isReply() && (onBranch || sameReply && c.replyID != ""):
		if !sameReply || c.replyID == "" && len(c.results) > 0 {
			c.flush()
			c.reply = new(r.record(message.Assistant, nil))
			c.replyID = r.Message.ID
		}
		c.addBlocks(r)
	case r.Type == "user" && r.IsCompactSummary && onBranch:
		c.addSummary(r)
	case r.Type == "user":
		c.addResults(r)
		if onBranch {
			c.addWords(r, &Turn{GitBranch: r.GitBranch})
		}
	case r.Type == "attachment" && onBranch:
		c.addAttachment(r)
	case r.Subtype == message.TopicCompactBoundary && onBranch:
		c.boundary = r
	}
}

func (r *claudeRow) record(kind message.Kind, content message.Content) Record {
	at, _ := time.Parse(time.RFC3339, r.Timestamp) // A record with a bad time is still worth having.
	return Record{Message: message.Message{Kind: kind, ID: r.UUID, Time: at, Content: content}}
}

// addBlocks leaves out the usage, which Claude Code has billed, and all that is sealed
// for its requests: signatures, and the blocks of the service's own tools.
func (c *converter) addBlocks(r *claudeRow) {
	c.records[r.UUID] = c.reply.ID
	for _, b := range r.Message.Content {
		b.Signature = ""
		if b.Raw == nil {
			c.reply.Content = append(c.reply.Content, b)
		}
		if b.Type == message.ToolUseBlock {
			c.calls[b.CallID] = b
		}
	}
}

func (c *converter) addResults(r *claudeRow) {
	for _, b := range r.Message.Content {
		call, awaited := c.calls[b.CallID]
		if b.Type != message.ToolResultBlock || !awaited {
			continue
		}
		result := r.record(message.User, message.Content{b})
		if len(r.Message.Content) > 1 {
			result.ID += "-" + b.CallID
		}
		if !b.IsError && c.tasks.apply(call, r.Response) {
			result.Effects = &message.Effects{} // flush gives it the list
		}
		c.records[r.UUID] = ""
		c.results[b.CallID] = result
		delete(c.calls, b.CallID)
	}
}

func (c *converter) addWords(r *claudeRow, turn *Turn) {
	typed, added := r.words()
	if len(typed) > 0 {
		if turn != nil {
			c.flush()
		}
		said := r.record(message.User, typed)
		said.Turn = turn
		c.follow(r, said)
	}
	if len(added) > 0 {
		meta := r.record(message.User, added)
		meta.Meta = true
		if len(typed) > 0 {
			meta.ID += "-added"
		}
		c.follow(r, meta)
	}
}

// addAttachment keeps what came from the user. The rest describes Claude Code's
// surroundings, of which skiff gives its own account.
func (c *converter) addAttachment(r *claudeRow) {
	var a struct {
		Type, Filename string
		Prompt         message.Content
		Content        struct{ File struct{ Content string } }
	}
	_ = json.Unmarshal(r.Attachment, &a) // other types use these keys otherwise
	switch {
	case a.Type == "queued_command":
		r.Message.Content = a.Prompt
		c.addWords(r, nil)
	case a.Type == "file" && a.Content.File.Content != "":
		c.follow(r, r.attachment(TopicMention, "The file "+a.Filename+" then held:\n"+a.Content.File.Content))
	}
}

func (r *claudeRow) attachment(topic, text string) Record {
	out := r.record(message.Attachment, Attachment(topic, text).Content)
	out.Topic = topic
	return out
}

// addSummary hides what Claude Code hid, as an edit, so that the log still has it.
func (c *converter) addSummary(r *claudeRow) {
	c.flush()
	was := cmp.Or(c.boundary, r).Compaction
	c.boundary = nil
	summary := &Summary{Text: Reminder(summarized) + "\n" + r.Message.Content.Text()}
	for _, kept := range was.Preserved.UUIDs {
		summary.Before = cmp.Or(summary.Before, c.records[kept])
	}
	if summary.Before == "" || summary.Before == c.first { // there is no tail for it to stand before
		c.follow(r, r.attachment(TopicImport, r.Message.Content.Text()))
		summary = &Summary{Before: cmp.Or(summary.Before, r.UUID), Text: Reminder(summarized)}
	}
	edit := r.record(message.System, nil)
	edit.ID = r.UUID + "-edit"
	edit.Topic = message.TopicCompactBoundary
	edit.Edit = &Edit{Summary: summary}
	edit.Compaction = &message.Compaction{
		Manual: was.Trigger == "manual", Layers: []message.Layer{message.Autocompact}, TokensBefore: was.Before, TokensAfter: was.After,
	}
	c.follow(r, edit)
}

// follow puts a record after the open exchange.
func (c *converter) follow(from *claudeRow, r Record) {
	c.records[from.UUID] = from.UUID
	c.following = append(c.following, r)
	if c.reply == nil {
		c.flush()
	}
}

func (c *converter) flush() {
	var exchange []Record
	if c.reply != nil {
		exchange = append(exchange, *c.reply)
		for _, call := range c.reply.Content.Calls() {
			if result, ok := c.results[call.CallID]; ok {
				exchange = append(exchange, result)
				delete(c.results, call.CallID)
			}
		}
	}
	for _, r := range append(exchange, c.following...) {
		if r.Effects != nil {
			r.Effects.Todos = c.tasks.todos()
		}
		c.first = cmp.Or(c.first, r.ID)
		c.put(r)
	}
	c.reply = nil
	c.following = nil
	c.calls = map[string]message.Block{}
	c.results = map[string]Record{}
}
