package library

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/yamltext"
)

// Document is a config as JSON, so that a file and an inline spec pass the same checks.
type Document struct {
	Name  string
	JSON  []byte
	lines map[string]int // by path, such as stop.percent
}

// Parse reads what ReadText gave. A value keeps its spelling unless that is a plain
// number, so the symbol 0700 is not taken for octal, nor a date for an instant.
func Parse(name string, text []byte) (*Document, error) {
	if !utf8.Valid(text) {
		return nil, api.Errorf(api.InvalidArgument, "%s is not UTF-8 text; save it as UTF-8", name)
	}
	if line, problem := yamltext.CheckNesting(string(text)); problem != "" {
		return nil, api.Errorf(api.InvalidArgument, "%s, line %d: the file %s", name, line, problem)
	}
	file, err := parser.ParseBytes(text, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		line := syntax.GetToken().Position.Line
		cause := cmp.Or(yamltext.Invisible(string(text), line), syntax.GetMessage()+"; check the indentation, and put each rule in quotes")
		return nil, api.Errorf(api.InvalidArgument, "%s, line %d: not valid YAML: %s", name, line, cause)
	} else if err != nil {
		return nil, api.Errorf(api.InvalidArgument, "%s: not valid YAML: %v", name, err)
	}
	var bodies []ast.Node
	for _, document := range file.Docs {
		if document.Body != nil && document.Body.Type() != ast.DirectiveType {
			bodies = append(bodies, document.Body)
		}
	}
	if len(bodies) != 1 || bodies[0].Type() != ast.MappingType {
		return nil, api.Errorf(api.InvalidArgument, "%s must hold one YAML mapping, with keys such as data, indicators and long", name)
	}
	c := converter{Document: Document{Name: name, lines: map[string]int{}}, anchors: map[string][]byte{}}
	c.JSON, err = c.convert(bodies[0], "")
	return &c.Document, err
}

// Locate adds the file's name to an error, and the line of the field at fault
// or of the nearest thing that encloses it.
func (d *Document) Locate(err error) error {
	failure, ok := errors.AsType[*api.Error](err)
	if !ok {
		return err
	}
	located, where := *failure, d.Name
	for path := failure.Field; path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		if line, ok := d.lines[path]; ok {
			where = fmt.Sprintf("%s, line %d", d.Name, line)
			break
		}
	}
	located.Message = where + ": " + failure.Message
	return &located
}

type converter struct {
	Document
	anchors map[string][]byte
	copied  int // bytes, by aliases
}

func (c *converter) convert(node ast.Node, path string) ([]byte, error) {
	var out jx.Encoder
	switch node := node.(type) {
	case *ast.MappingNode:
		out.ObjStart()
		for i, member := range node.Values {
			key := member.Key.GetToken()
			inner := strings.TrimPrefix(path+"."+key.Value, ".")
			c.lines[inner] = key.Position.Line
			switch {
			case member.Key.IsMergeKey():
				return nil, c.refuse(inner, "a merge key, which a config cannot use; write the keys out")
			case i > 0 && node.IsFlowStyle && member.Start.Type != token.MappingValueType: // no colon follows
				return nil, c.refuse(cmp.Or(path, inner), "split at a comma, which ends a value inside { }; put a rule in quotes, and write numbers as 1000.5")
			}
			value, err := c.convert(member.Value, inner)
			if err != nil {
				return nil, err
			}
			out.FieldStart(key.Value)
			out.Raw(value)
		}
		out.ObjEnd()
	case *ast.SequenceNode:
		out.ArrStart()
		for _, item := range node.Values {
			value, err := c.convert(item, path)
			if err != nil {
				return nil, err
			}
			out.Raw(value)
		}
		out.ArrEnd()
	case *ast.AnchorNode:
		value, err := c.convert(node.Value, path)
		c.anchors[node.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		value, ok := c.anchors[node.Value.GetToken().Value]
		if c.copied += len(value); !ok || c.copied > MaxBytes {
			return nil, c.refuse(path, "an alias with no anchor above it, or one too many")
		}
		return value, nil
	case *ast.NullNode:
		out.Null()
	case *ast.BoolNode:
		out.Bool(node.Value)
	case *ast.LiteralNode:
		out.Str(node.Value.Value)
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.InfinityNode, *ast.NanNode:
		word := node.GetToken()
		quoted := word.Type == token.SingleQuoteType || word.Type == token.DoubleQuoteType
		if number := jx.Raw(asJSONNumber(word.Value)); !quoted && number.Type() == jx.Number && jx.Valid(number) {
			return number, nil
		}
		out.Str(word.Value)
	default:
		return nil, c.refuse(path, "a YAML "+node.Type().YAMLName()+", which a config cannot use; put the value in quotes")
	}
	return out.Bytes(), nil
}

var (
	barePoint = regexp.MustCompile(`^(-?)\.(\d+)$`)
	thousands = regexp.MustCompile(`^\d{1,3}(_\d{3})+$`)
)

// asJSONNumber respells the numbers that YAML has and JSON lacks: .5 and 100_000.
func asJSONNumber(word string) string {
	if thousands.MatchString(word) {
		return strings.ReplaceAll(word, "_", "")
	}
	return barePoint.ReplaceAllString(word, "${1}0.$2")
}

func (c *converter) refuse(path, what string) error {
	return c.Locate(api.Errorf(api.InvalidArgument, "%s is %s", api.Excerpt(path), what).At(path))
}
