package anthropic

import "github.com/skiff/skiff/provider"

func EncodeRequest(req *provider.Request) ([]byte, []string, error) { return encodeRequest(nil, req) }
