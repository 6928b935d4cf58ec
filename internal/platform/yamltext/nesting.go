package yamltext

import (
	"fmt"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// The parser stores the whole path of every value, so its memory grows with the count of
// values × the length of their paths. These limits bound a path, far above what a config needs.
const (
	maxDepth    = 20
	maxKeyBytes = 128
)

// checkNesting finds text that would cost the parser too much, in time proportional to its length.
func checkNesting(text string) *Problem {
	var n nesting
	for _, next := range lexer.Tokenize(text) {
		n.add(next)
		switch line := next.Position.Line; {
		case len(n.columns)+n.brackets+n.chained > maxDepth:
			return &Problem{
				Line: line, Reason: fmt.Sprintf("is nested more deeply than the limit of %d levels", maxDepth),
			}
		case n.keyBytes > maxKeyBytes:
			reason := fmt.Sprintf("has a key that is longer than the limit of %d bytes", maxKeyBytes)
			return &Problem{Line: line, Reason: reason}
		}
	}
	return nil
}

// nesting follows how deep each token lies.
type nesting struct {
	columns  []int // of the open block mappings and sequences
	brackets int   // [ and { that are open
	chained  int   // indicators since the last comma or line break, each of which can open a level
	keyBytes int   // of the latest key

	previous  *token.Token
	valueSize int  // bytes in the latest value
	start     int  // the column at which the latest value began, with its anchor or tag
	inKey     bool // after a ?, and before the key's text
}

func (n *nesting) add(t *token.Token) {
	newLine := n.previous == nil || n.previous.Position.Line != t.Position.Line
	if newLine || n.previous.Indicator == token.BlockStructureIndicator {
		n.start = t.Position.Column
	}
	if newLine && n.brackets == 0 {
		n.chained = 0
	}
	n.previous = t
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		n.brackets++
	case token.SequenceEndType, token.MappingEndType:
		n.brackets = max(0, n.brackets-1)
	case token.CollectEntryType:
		n.chained = 0
	case token.SequenceEntryType:
		n.open()
	case token.MappingKeyType:
		n.inKey = true
		n.open()
	case token.MappingValueType:
		n.keyBytes = n.valueSize
		n.open()
	case token.CommentType, token.AnchorType, token.TagType, token.LiteralType, token.FoldedType:
	default:
		n.valueSize = len(t.Value)
		if n.inKey {
			n.keyBytes, n.inKey = n.valueSize, false
		}
	}
}

// open starts an entry of a mapping or a sequence.
func (n *nesting) open() {
	if n.brackets > 0 {
		n.chained++
		return
	}
	for len(n.columns) > 0 && n.columns[len(n.columns)-1] >= n.start {
		n.columns = n.columns[:len(n.columns)-1]
	}
	n.columns = append(n.columns, n.start)
}
