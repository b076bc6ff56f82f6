f:
	s_delay_alu v0, v1 dst_sel:DWORD src0_sel:WORD_1
	s_endpgm
