package message

// A Team is a conversation's teammates, and the tasks that they share.
type Team struct {
	Members []Teammate `json:"members,omitempty"`
	Tasks   []TeamTask `json:"tasks,omitempty"`
}

// A Teammate is a sub-agent with a name, which wakes whenever it gets a message.
type Teammate struct {
	Name    string `json:"name"`
	Working bool   `json:"working,omitempty"`
	Doing   string `json:"doing,omitempty"` // its latest call, while it works
}

// A TeamTask is one item of a team's task list.
type TeamTask struct {
	ID          string     `json:"id"`
	Subject     string     `json:"subject"`
	Description string     `json:"description,omitempty"`
	Status      TodoStatus `json:"status"`
	Owner       string     `json:"owner,omitempty"`
	BlockedBy   []string   `json:"blockedBy,omitempty"` // the ids of tasks to complete first
}

// TopicTeam is a system message that marks a change in the [Team], or an attachment
// with a teammate's message.
const TopicTeam = "team"
