// The program counter, the return stack, and the control instructions.
//
// An instruction's word is on `word` in its cycle 0, while `fetched` is high. The next word is
// read in its last cycle. A word with an unknown opcode stops the run, as END does. So does
// a RET that no CALL went before, which lets the host start a subroutine.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_sequencer (
    input  wire                                 clk,
    input  wire                                 reset,
    input  wire                                 start,
    input  wire [`UCURVE_PC_BITS-1:0]           entry,
    output reg                                  busy,

    output wire [`UCURVE_PC_BITS-1:0]           fetch_address,
    input  wire [`UCURVE_PROGRAM_WORD_BITS-1:0] word,
    output reg                                  fetched,

    input  wire                                 for_alu,   // from cycle 1 on
    input  wire                                 alu_done,  // in the instruction's last cycle
    input  wire                                 flag
);
    localparam PC = `UCURVE_PC_BITS, LEVELS = `UCURVE_RETURN_LEVELS;
    localparam [`UCURVE_CYCLE_BITS-1:0] DISPATCH = `UCURVE_DISPATCH_CYCLES;

    wire [`UCURVE_PROGRAM_WORD_BITS-1:0] opcode = word & `UCURVE_OPCODE_MASK;

    reg          is_jmp, is_jt, is_jf, is_call, is_ret;
    reg [PC-1:0] target;

    always @(posedge clk)
        if (fetched) begin
            is_jmp <= opcode == `UCURVE_OPCODE_JMP;
            is_jt <= opcode == `UCURVE_OPCODE_JT;
            is_jf <= opcode == `UCURVE_OPCODE_JF;
            is_call <= opcode == `UCURVE_OPCODE_CALL;
            is_ret <= opcode == `UCURVE_OPCODE_RET;
            target <= word[`UCURVE_TARGET_LOW +: PC];
        end

    reg [`UCURVE_CYCLE_BITS-1:0] cycle;  // of this instruction
    reg [PC-1:0]                 address;
    reg [LEVELS*PC-1:0]          stack;  // the latest return address is lowest
    reg [LEVELS-1:0]             filled;

    wire finishing = busy && !fetched && (for_alu ? alu_done : cycle == DISPATCH - 1'b1);
    wire goes_on = for_alu || is_jmp || is_jt || is_jf || is_call || (is_ret && filled[0]);
    wire jumps = is_jmp || is_call || (is_jt && flag) || (is_jf && !flag);

    wire [PC-1:0] following = address + 1'b1;
    assign fetch_address = !busy ? entry : is_ret ? stack[PC-1:0] : jumps ? target : following;

    always @(posedge clk) begin
        cycle <= fetched ? 1 : cycle + 1'b1;
        fetched <= 1'b0;
        if (reset) begin
            busy <= 1'b0;
        end else if (!busy || finishing) begin
            {busy, fetched} <= {2{busy ? goes_on : start}};
            address <= fetch_address;
        end
    end

    always @(posedge clk)
        if (!busy) begin
            filled <= 0;
        end else if (finishing && is_call) begin
            filled <= ~(~filled << 1);
            stack <= stack << PC;
            stack[PC-1:0] <= following;
        end else if (finishing && is_ret) begin
            filled <= filled >> 1;
            stack <= stack >> PC;
        end
endmodule

`default_nettype wire
