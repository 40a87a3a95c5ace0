package tui

import (
	"encoding/json"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
)

// statusLineInput is what a statusLine command reads, in the form that such scripts expect.
type statusLineInput struct {
	SessionID  string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	Version    string `json:"version"`
	Model      struct {
		ID   string `json:"id"`
		Name string `json:"display_name"`
	} `json:"model"`
	Workspace struct {
		Dir  string `json:"current_dir"`
		Root string `json:"project_dir"`
	} `json:"workspace"`
	Style struct {
		Name string `json:"name"`
	} `json:"output_style"`
	Cost struct {
		USD     float64 `json:"total_cost_usd"`
		Time    int64   `json:"total_duration_ms"`
		APITime int64   `json:"total_api_duration_ms"`
		Added   int     `json:"total_lines_added"`
		Removed int     `json:"total_lines_removed"`
	} `json:"cost"`
	Context struct {
		Input     int            `json:"total_input_tokens"`
		Output    int            `json:"total_output_tokens"`
		Size      int            `json:"context_window_size"`
		Used      int            `json:"used_percentage"`
		Remaining int            `json:"remaining_percentage"`
		Usage     *message.Usage `json:"current_usage"`
	} `json:"context_window"`
	Large bool `json:"exceeds_200k_tokens"`
}

func statusInput(status skiff.Status, root string, last *message.Usage) []byte {
	f := statusLineInput{SessionID: status.ID, Transcript: status.Transcript, Dir: status.Dir, Version: skiff.Version(), Large: status.Context > 200_000}
	f.Model.ID = status.Model.ID
	f.Model.Name = modelName(status.Model.ID)
	f.Workspace.Dir = status.Dir
	f.Workspace.Root = root
	f.Style.Name = "default"

	totals := status.Totals
	f.Cost.USD = totals.Cost.USD
	f.Cost.Added = totals.LinesAdded
	f.Cost.Removed = totals.LinesRemoved
	f.Cost.Time = totals.WallTime.Milliseconds()
	f.Cost.APITime = totals.APITime.Milliseconds()

	usage, _ := totals.Since(message.Totals{})
	used := min(percent(status.Context, status.Model.Window), 100)
	f.Context.Input = usage.Prompt()
	f.Context.Output = usage.Output
	f.Context.Usage = last
	f.Context.Size = status.Model.Window
	f.Context.Used = used
	f.Context.Remaining = 100 - used

	input, _ := json.Marshal(f) // it is all strings and finite numbers
	return input
}
