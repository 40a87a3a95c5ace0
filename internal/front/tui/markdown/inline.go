package markdown

import (
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"

	"github.com/skiff/skiff/internal/front/tui/styled"
)

// inlineParser parses any text as one paragraph, since blocks are found by [document].
var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3),
			util.Prioritized(parser.NewRawHTMLParser(), 4),
			util.Prioritized(parser.NewEmphasisParser(), 5),
		),
		parser.WithExtensions(extension.NewStrikethroughParser(), extension.NewLinkifyParser()),
	)
})

// inline renders the text of a block as styled lines, joined by line breaks.
func (d *document) inline(text string, style styled.Style) string {
	text = strings.Trim(text, blanks)
	if len(text) > 2*maxPiece+1 { // only a heading or a cell gets so long
		return style.Paint(styled.SafeLine(text))
	}
	if d.draft {
		text = complete(text)
	}
	p := painter{source: []byte(text)}
	p.children(inlineParser().Parse(p.source), style)
	return p.String()
}

// A painter renders inline nodes.
type painter struct {
	source []byte
	out    strings.Builder
	style  styled.Style
	run    strings.Builder // text in style that is not yet in out
}

func (p *painter) String() string {
	p.flush()
	return p.out.String()
}

func (p *painter) children(parent ast.Node, style styled.Style) {
	for node := range parent.Children() {
		switch node := node.(type) {
		case *ast.Text:
			p.text(node.Value.Value(p.source), style)
			if node.SoftLineBreak() || node.HardLineBreak() {
				p.styled("\n")
			}
		case *ast.CodeSpan:
			p.text(node.Value.Value(p.source), with(style, styled.Cyan))
		case *ast.RawHTML:
			p.html(node.Value.Str(p.source), style)
		case *ast.Emphasis:
			p.children(node, with(style, styled.Italic))
		case *ast.Strong:
			p.children(node, with(style, styled.Bold))
		case *gfm.Strikethrough:
			p.children(node, with(style, styled.Struck))
		case *ast.AutoLink:
			p.styled(styled.Address(node.Label.Value(p.source)))
		case *ast.Link:
			p.link(node, node.Destination.Value(p.source), style)
		case *ast.Image:
			p.link(node, node.Destination.Value(p.source), style)
		default:
			p.children(node, style)
		}
	}
}

// link shows the target after the label. Only the target is clickable, so a
// label cannot lead where it does not say.
func (p *painter) link(node ast.Node, target string, style styled.Style) {
	label := painter{source: p.source}
	label.children(node, style)
	switch text := styled.Strip(label.String()); {
	case target == "":
		p.styled(label.String())
	case text == "" || text == target:
		p.styled(styled.Address(target))
	default:
		p.styled(label.String() + " (" + styled.Address(target) + ")")
	}
}

func (p *painter) html(tag string, style styled.Style) {
	if strings.EqualFold(strings.Trim(tag, "<>/ "), "br") {
		p.styled("\n")
		return
	}
	p.text(tag, style)
}

func (p *painter) text(text string, style styled.Style) {
	if style != p.style {
		p.flush()
		p.style = style
	}
	p.run.WriteString(text)
}

func (p *painter) styled(text string) {
	p.flush()
	p.out.WriteString(text)
}

// flush makes the text safe again, since entities in it have now been decoded.
func (p *painter) flush() {
	p.out.WriteString(p.style.Paint(styled.SafeLine(p.run.String())))
	p.run.Reset()
}

// with adds a style once, however deeply it is nested.
func with(style, other styled.Style) styled.Style {
	if slices.Contains(strings.Split(string(style), ";"), string(other)) {
		return style
	}
	return style.With(other)
}
