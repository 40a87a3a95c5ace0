package web

import (
	"context"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Parsing and converting can take time and memory out of all proportion to a
// page. One that is past these limits is given as plain text.
const (
	maxElements      = 100_000
	maxDepth         = 128
	maxMarkdownBytes = 24 << 20 // roughly, bytes of Markdown
	maxSpan          = 32       // of a table's cell
	parseTime        = 10 * time.Second
)

func markdown(ctx context.Context, u *url.URL, source string) string {
	plain, elements := scan(source)
	plain = "[The page is too large or intricate for Markdown. This is its text.]\n" + plain
	if elements > maxElements {
		return plain
	}
	parsing, cancel := context.WithTimeout(ctx, parseTime)
	defer cancel()
	doc, err := html.Parse(cancelableReader{parsing.Err, strings.NewReader(source)})
	if err != nil {
		return plain
	}
	s := sizeEstimate{base: u}
	s.add(doc, 0, 1)
	if s.bytes > maxMarkdownBytes {
		return plain
	}
	conv := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithHeaderPromotion(true),
		),
	))
	for _, tag := range []string{"svg", "template"} {
		conv.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityStandard)
	}
	text, err := conv.ConvertNode(doc, converter.WithContext(ctx))
	if err != nil {
		return plain
	}
	return string(text)
}

// A cancelableReader reads in small pieces, so that its reader soon learns of a stop.
type cancelableReader struct {
	stopped func() error
	r       io.Reader
}

func (s cancelableReader) Read(p []byte) (int, error) {
	if err := s.stopped(); err != nil {
		return 0, err
	}
	return s.r.Read(p[:min(len(p), 512)])
}

// scan returns a page's text and about how many elements parsing it would make,
// without building a tree.
func scan(source string) (text string, elements int) {
	// The parser opens these again in every later block, until they are closed.
	formatting := []atom.Atom{
		atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr,
		atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U,
	}
	open := map[atom.Atom]int{}
	unclosed := 0
	var out strings.Builder
	hidden := false
	gap := ""
	for z := html.NewTokenizer(strings.NewReader(source)); ; {
		kind := z.Next()
		if kind == html.ErrorToken {
			return strings.TrimSpace(out.String()), elements
		}
		if kind == html.TextToken {
			if line := strings.Join(strings.Fields(string(z.Text())), " "); line != "" && !hidden {
				out.WriteString(gap + line)
				gap = " "
			}
			continue
		}
		name, _ := z.TagName()
		tag := atom.Lookup(name)
		hidden = kind == html.StartTagToken && (tag == atom.Script || tag == atom.Style)
		if kind != html.EndTagToken {
			elements++
		}
		switch isFormatting := slices.Contains(formatting, tag); {
		case !isFormatting && tag != atom.A && tag != atom.Span:
			gap = "\n"
			elements += unclosed
		case isFormatting && kind != html.EndTagToken:
			open[tag]++
			unclosed++
		case isFormatting && open[tag] > 0:
			open[tag]--
			unclosed--
		}
	}
}

// A sizeEstimate sums the size of a tree's Markdown, and readies the tree for it.
type sizeEstimate struct {
	base  *url.URL
	bytes int
}

// add counts n, each of whose bytes may be written copies times.
func (s *sizeEstimate) add(n *html.Node, depth, copies int) {
	if depth > maxDepth {
		s.bytes += maxMarkdownBytes + 1
	}
	if s.bytes > maxMarkdownBytes {
		return
	}
	size := len(n.Data)
	for i := range n.Attr {
		if size < maxMarkdownBytes {
			size += s.normalize(n, &n.Attr[i])
		}
	}
	switch n.DataAtom {
	case atom.Blockquote, atom.Li: // each level indents every line
		copies++
	case atom.Table:
		size += 3 * cells(n)
	case atom.Script, atom.Style:
		return
	}
	s.bytes += size * copies
	text := 0
	for child := range n.ChildNodes() {
		if child.Type == html.TextNode {
			// Texts that become neighbours are joined one by one, each time by a copy.
			text += len(child.Data)
			s.bytes += text / 128
		}
		s.add(child, depth+1, copies)
	}
}

// normalize makes a link absolute and a span modest, and returns the bytes that the attribute adds.
func (s *sizeEstimate) normalize(n *html.Node, attr *html.Attribute) int {
	switch attr.Key {
	case "href", "src":
		target, err := s.base.Parse(strings.TrimSpace(attr.Val))
		switch {
		case err != nil, target.Scheme == "data", target.Scheme == "javascript":
			attr.Val = ""
		case n.DataAtom == atom.Base:
			s.base = target
		case !strings.HasPrefix(attr.Val, "#"):
			attr.Val = target.String()
		}
		return len(attr.Val)
	case "colspan", "rowspan":
		attr.Val = strconv.Itoa(span(attr.Val))
		return maxSpan * maxSpan
	}
	return 0
}

func span(text string) int {
	n, _ := strconv.Atoi(text)
	return min(max(n, 1), maxSpan)
}

// cells returns the size of a table whose rows are all as long as its longest.
func cells(table *html.Node) int {
	rows, widest := 0, 0
	for row := range table.Descendants() {
		if row.DataAtom != atom.Tr {
			continue
		}
		width := 0
		for cell := range row.ChildNodes() {
			width++
			for _, attr := range cell.Attr {
				if attr.Key == "colspan" {
					width += span(attr.Val) - 1
				}
			}
		}
		rows++
		widest = max(widest, width)
	}
	return rows * widest
}
