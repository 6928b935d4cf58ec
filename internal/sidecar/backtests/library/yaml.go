package library

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"github.com/goccy/go-yaml/ast"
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
func Parse(name string, text []byte) (document *Document, err error) {
	if !utf8.Valid(text) {
		return nil, api.Errorf(api.InvalidArgument, "%s is not UTF-8 text; save it as UTF-8", name)
	}
	root, problem := yamltext.Parse(string(text), MaxBytes)
	if problem != nil {
		if problem.Syntax != "" {
			problem.Reason += ": " + problem.Syntax + "; check the indentation, and put each rule in quotes"
		}
		return nil, api.Errorf(api.InvalidArgument, "%s, line %d: the file %s", name, problem.Line, problem.Reason)
	}
	if root == nil || root.Type() != ast.MappingType {
		return nil, api.Errorf(api.InvalidArgument,
			"%s must hold one YAML mapping, with keys such as data, indicators and long", name)
	}
	document = &Document{Name: name, lines: map[string]int{}}
	document.JSON, err = document.convert(root, "")
	return document, err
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

// convert writes a node as JSON, and records the line of each key.
func (d *Document) convert(node ast.Node, path string) ([]byte, error) {
	node, ok := yamltext.Resolve(node)
	if !ok {
		return nil, d.refuse(path, "an alias with no anchor above it")
	}
	var out jx.Encoder
	switch node := node.(type) {
	case *ast.MappingNode:
		out.ObjStart()
		for i, member := range node.Values {
			key := member.Key.GetToken()
			inner := strings.TrimPrefix(path+"."+key.Value, ".")
			d.lines[inner] = key.Position.Line
			switch {
			case member.Key.IsMergeKey():
				return nil, d.refuse(inner, "a merge key, which a config cannot use; write the keys out")
			case i > 0 && node.IsFlowStyle && member.Start.Type != token.MappingValueType: // no colon follows
				return nil, d.refuse(cmp.Or(path, inner),
					"split at a comma, which ends a value inside { }; put a rule in quotes, "+
						"and write numbers as 1000.5")
			}
			value, err := d.convert(member.Value, inner)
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
			value, err := d.convert(item, path)
			if err != nil {
				return nil, err
			}
			out.Raw(value)
		}
		out.ArrEnd()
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
		return nil, d.refuse(path,
			"a YAML "+node.Type().YAMLName()+", which a config cannot use; put the value in quotes")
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

func (d *Document) refuse(path, what string) error {
	return d.Locate(api.Errorf(api.InvalidArgument, "%s is %s", api.Excerpt(path), what).At(path))
}
