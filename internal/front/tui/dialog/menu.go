package dialog

import (
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/front/tui/editor"
	"github.com/skiff/skiff/internal/front/tui/styled"
)

// A menu is numbered options, one of which has the focus.
type menu struct {
	options    []option
	at         int
	onFirstRow int // how many options share the first row, if they fit
}

// An option is an entry of a menu. Its texts must be safe to show.
type option struct {
	label  string
	detail string       // after the label
	hint   string       // at the right, or else below
	field  *editor.Line // typed in while it has the focus
}

func (m *menu) field() *editor.Line { return m.options[m.at].field }

// take moves the focus or types, and reports whether the option in focus was chosen.
func (m *menu) take(key string, msg tea.Msg) (chosen bool) {
	if field := m.field(); field != nil && field.Update(msg) {
		return false
	}
	switch key {
	case "enter":
		return true
	case "up", "down", "ctrl+p", "ctrl+n":
		m.at = clamp(m.at+direction(key), len(m.options)-1)
	case "left", "right":
		if m.at < m.onFirstRow {
			m.at = clamp(m.at+direction(key), m.onFirstRow-1)
		}
	}
	if n, err := strconv.Atoi(key); err == nil && n >= 1 && n <= len(m.options) {
		m.at = n - 1
		return m.field() == nil
	}
	return false
}

func (m *menu) list(width int) (l list) {
	var shared []string
	for i := range m.onFirstRow {
		shared = append(shared, m.lead(i)+m.style(i).Paint(m.options[i].label))
	}
	first := 0
	if row := strings.Join(shared, " "); m.onFirstRow > 0 && styled.Width(row) <= width {
		l = list{rows: []string{row}, to: 1}
		first = m.onFirstRow
	}
	for i := first; i < len(m.options); i++ {
		rows, x := m.rows(i, width)
		if i == m.at {
			l.from, l.to = len(l.rows), len(l.rows)+len(rows)
			if m.field() != nil {
				l.cursor = &editor.Position{X: x, Y: l.from}
			}
		}
		l.rows = append(l.rows, rows...)
	}
	return l
}

// rows draws an option, and returns the column of its field's cursor.
func (m *menu) rows(i, width int) (rows []string, cursor int) {
	o := m.options[i]
	lead := m.lead(i)
	style := m.style(i)
	room := width - styled.Width(lead)
	if o.field != nil {
		row, x := prompt(lead+style.Paint(o.label)+" ", o.field, width)
		return []string{row}, x
	}
	switch column := m.labelWidth() + len(gap); {
	case o.detail == "":
		rows = style.Wrap(o.label, room)
	case column <= room/2:
		rows = styled.Hang(styled.Pad(style.Paint(o.label), column), styled.Faint.Wrap(o.detail, room-column))
	default:
		rows = append(style.Wrap(o.label, room), styled.Faint.Wrap(o.detail, room)...)
	}
	rows = styled.Hang(lead, rows)
	if both, ok := beside(rows[len(rows)-1], o.hint, width); ok {
		rows[len(rows)-1] = both
	} else {
		rows = append(rows, styled.Pad("", styled.Width(lead))+styled.Faint.Paint(o.hint))
	}
	return rows, 0
}

func (m *menu) labelWidth() (width int) {
	for _, o := range m.options {
		if o.detail != "" {
			width = max(width, styled.Width(o.label))
		}
	}
	return width
}

func (m *menu) lead(i int) string { return pointer(i == m.at) + strconv.Itoa(i+1) + " " }

func (m *menu) style(i int) styled.Style { return emphasis(i == m.at) }

func pointer(focused bool) string {
	if focused {
		return emphasis(true).Paint(">") + " "
	}
	return "  "
}

func emphasis(focused bool) styled.Style {
	if focused {
		return styled.Bold.With(styled.Cyan)
	}
	return styled.Plain
}

// prompt draws a field after a lead, and returns the column of its cursor.
func prompt(lead string, field *editor.Line, width int) (row string, cursor int) {
	text, x := field.View(max(width-styled.Width(lead), 1))
	return lead + text, styled.Width(lead) + x
}

// typed returns a field's text without the space around it.
func typed(field *editor.Line) string { return strings.TrimSpace(field.Text()) }
