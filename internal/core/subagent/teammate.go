package subagent

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/message"
)

// Lead is the name of the user's conversation in its team.
const Lead = "lead"

const (
	maxMembers    = 20
	maxObjections = 8
)

const teammatePrompt = `You are %s, in a team whose lead is called lead. Nobody sees what you write but the lead, who gets your last words each time that you stop. To talk, use SendMessage; the team's task list is TaskList, TaskGet, TaskUpdate and TaskCreate. ToolSearch loads them. Set a task to in_progress before you work on it, and to completed afterwards. Never poll: when you have nothing to do, stop, and a message will wake you.

%s`

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_-]{1,40}$`) })

// A Seat is one member's place in a team. The zero value is none.
type Seat struct {
	team *Team
	name string
}

// Seat returns the place of the [Lead] or of a teammate. A sub-agent with no name has none.
func (t *Team) Seat(name string) Seat {
	if name == "" {
		return Seat{}
	}
	return Seat{t, name}
}

func (t *Team) state() transcript.Team { return t.Conversation.Facts().Team }

func (t *Team) record(change transcript.Team) error {
	return t.Conversation.Record(transcript.Note(message.TopicTeam, transcript.State{Team: &change}))
}

// member finds the lead or a teammate, by name or id.
func (t *Team) member(name string) (transcript.Member, bool) {
	name = strings.TrimPrefix(strings.TrimSpace(name), "@")
	for _, m := range append([]transcript.Member{{Name: Lead, ID: "team-lead"}}, t.state().Members...) {
		if strings.EqualFold(m.Name, name) || m.ID == name {
			return m, true
		}
	}
	return transcript.Member{}, false
}

func (t *Team) names() string {
	names := []string{Lead}
	for _, m := range t.state().Members {
		names = append(names, m.Name)
	}
	return strings.Join(names, ", ")
}

func (t *Team) checkName(name string) error {
	switch _, taken := t.member(name); {
	case !t.Leads:
		return errors.New("Only the lead starts teammates. Leave name out.")
	case !validName().MatchString(name):
		return errors.New("A name is 1 to 40 letters, digits, _ or -.")
	case taken:
		return fmt.Errorf("The name %s is taken. Use SendMessage to go on with that teammate, or pick another name.", name)
	case len(t.state().Members) >= maxMembers:
		return fmt.Errorf("The team has %d teammates already. Use SendMessage to give one of them the work.", maxMembers)
	}
	return nil
}

// addMember adds a new teammate to the log.
func (t *Team) addMember(j *job) error {
	t.editing.Lock()
	defer t.editing.Unlock()
	if err := t.checkName(j.Name); err != nil {
		return err
	}
	return t.record(transcript.Team{Members: []transcript.Member{{Name: j.Name, ID: j.ID, CallID: j.callID, Description: j.Description}}})
}

// afterTurn returns a job's next prompt, or "". Hooks may send a teammate back to work.
func (t *Team) afterTurn(j *job) string {
	if prompt := t.nextPrompt(j); prompt != "" || j.Name == "" || j.failure != nil {
		return prompt
	}
	switch out := t.Hook(j.ctx, hook.Input{Event: hook.TeammateIdle, Teammate: j.Name}); {
	case !out.Block || out.Halt:
	case j.objections == maxObjections:
		t.Warn(fmt.Sprintf("a TeammateIdle hook still objects after %d rounds; %s is idle", maxObjections, j.Name))
	default:
		j.objections++
		return "A TeammateIdle hook objects to your stopping:\n" + out.Reason
	}
	return ""
}

// Status says who is doing what.
func (t *Team) Status() message.Team {
	state := t.state()
	status := message.Team{Tasks: slices.Clone(state.Tasks)}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range state.Members {
		j := t.find(m.ID)
		mate := message.Teammate{Name: m.Name, Working: j != nil}
		if j != nil {
			mate.Doing = j.doing
		}
		status.Members = append(status.Members, mate)
	}
	return status
}
