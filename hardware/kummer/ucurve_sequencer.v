// Holds the program, and runs one instruction at a time. Each is fetched in the last cycle of the
// one before, and the first in the cycle of `start`.
//
// The bus's controls are registered, so the whole datapath runs one cycle behind. The last word
// of a WRITE still reaches memory during END.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_sequencer #(
    parameter UNITS = `UCURVE_ADDSUBS + `UCURVE_MULTS + 1
) (
    input  wire                                 clk,
    input  wire                                 reset,
    input  wire                                 start,
    input  wire [31:0]                          entry,
    output reg                                  busy = 1'b0,

    input  wire                                 host_write,
    input  wire [15:0]                          host_address,
    input  wire [`UCURVE_INSTRUCTION_BITS-1:0]  host_word,

    output wire                                 advance,
    input  wire                                 key_done,

    output reg                                  reading = 1'b0,
    output reg                                  writing = 1'b0,
    output reg                                  first = 1'b0,  // word of a READ or a WRITE
    output reg  [UNITS-1:0]                     unit = 0,      // the AddSubs, the Mults, CSWAP
    output reg                                  subtract = 1'b0,
    output reg                                  cs1 = 1'b0,
    output reg  [`UCURVE_DATA_ADDRESS_BITS-1:0] address_a = 0,
    output reg  [`UCURVE_DATA_ADDRESS_BITS-1:0] address_b = 0
);
    localparam DEPTH = `UCURVE_PROGRAM_DEPTH, ADDRESS = `UCURVE_PROGRAM_ADDRESS_BITS;
    localparam WORDS = `UCURVE_ELEMENT_WORDS, IMMEDIATE = `UCURVE_IMMEDIATE_BITS;
    localparam LONGEST = 2 * WORDS > `UCURVE_JUMP_CYCLES ? 2 * WORDS : `UCURVE_JUMP_CYCLES;
    localparam COUNT = $clog2(LONGEST + 1) > IMMEDIATE ? $clog2(LONGEST + 1) : IMMEDIATE;
    localparam [COUNT-1:0] ONE_ELEMENT = `UCURVE_ELEMENT_WORDS, TWO_ELEMENTS = ONE_ELEMENT << 1;
    localparam [UNITS*`UCURVE_UNIT_BITS-1:0] UNIT_CODES =
        {`UCURVE_CSWAP_CODE, `UCURVE_MULT_CODES, `UCURVE_ADDSUB_CODES};

    reg [`UCURVE_INSTRUCTION_BITS-1:0] words [0:DEPTH-1];
    reg [`UCURVE_INSTRUCTION_BITS-1:0] instruction;
    reg [ADDRESS-1:0]                  pc = 0;
    reg [COUNT-1:0]                    age = 1;  // 1 in an instruction's first cycle

    initial if (`UCURVE_PROGRAM_FILE != "") $readmemh(`UCURVE_PROGRAM_FILE, words);

    // Decoding
    wire [`UCURVE_OPCODE_BITS-1:0] opcode = instruction[`UCURVE_OPCODE_LOW +: `UCURVE_OPCODE_BITS];
    wire [`UCURVE_UNIT_BITS-1:0]   code = instruction[`UCURVE_UNIT_LOW +: `UCURVE_UNIT_BITS];
    wire [`UCURVE_MODE_BITS-1:0]   mode = instruction[`UCURVE_MODE_LOW +: `UCURVE_MODE_BITS];
    wire [IMMEDIATE-1:0]           immediate = instruction[`UCURVE_IMMEDIATE_LOW +: IMMEDIATE];
    wire [`UCURVE_DATA_ADDRESS_BITS-1:0]
        a = instruction[`UCURVE_A_LOW +: `UCURVE_DATA_ADDRESS_BITS],
        b = instruction[`UCURVE_B_LOW +: `UCURVE_DATA_ADDRESS_BITS];

    wire is_read = opcode == `UCURVE_OPCODE_READ, is_write = opcode == `UCURVE_OPCODE_WRITE;
    wire is_wait = opcode == `UCURVE_OPCODE_WAIT, is_jump = opcode == `UCURVE_OPCODE_JUMP;
    wire is_end = opcode == `UCURVE_OPCODE_END, is_swap = code == `UCURVE_CSWAP_CODE;

    // A swap's two modes are ORed, and need not have bits of their own.
    wire advances = mode == (`UCURVE_MODE_ADVANCE | `UCURVE_MODE_CS0)
                 || mode == (`UCURVE_MODE_ADVANCE | `UCURVE_MODE_CS1);
    wire does_cs1 = mode == (`UCURVE_MODE_CS1 | `UCURVE_MODE_HOLD)
                 || mode == (`UCURVE_MODE_CS1 | `UCURVE_MODE_ADVANCE);

    // Sequencing
    reg  begins = 1'b1;
    wire ends = is_wait             ? age == {{(COUNT-IMMEDIATE){1'b0}}, immediate}
              : is_jump             ? age == `UCURVE_JUMP_CYCLES
              : is_write && is_swap ? age == TWO_ELEMENTS
              : is_write || is_read ? age == ONE_ELEMENT
              : 1'b1;
    wire jumps = is_jump && !(mode == `UCURVE_MODE_UNLESS_DONE && key_done);
    wire fetch = !busy || ends;
    wire [ADDRESS-1:0] next = !busy ? entry[ADDRESS-1:0]
                            : jumps ? immediate[ADDRESS-1:0]
                            : pc + 1'b1;

    always @(posedge clk)
        if (host_write && {16'd0, host_address} < DEPTH)
            words[host_address[ADDRESS-1:0]] <= host_word;
        else if (fetch)
            instruction <= words[next];

    always @(posedge clk) begin
        busy <= !reset && (busy ? !is_end : start && entry < DEPTH);
        begins <= fetch;
        age <= fetch ? 1 : age + 1'b1;
        if (fetch) pc <= next;
    end

    assign advance = busy && begins && is_read && is_swap && advances;

    // The bus
    integer i;
    always @(posedge clk) begin
        reading <= busy && !reset && is_read;
        writing <= busy && !reset && is_write;
        first <= begins;
        for (i = 0; i < UNITS; i = i + 1)
            unit[i] <= code == UNIT_CODES[i*`UCURVE_UNIT_BITS +: `UCURVE_UNIT_BITS];
        subtract <= mode == `UCURVE_MODE_SUB;
        cs1 <= does_cs1;
        // Only a swap's WRITE uses the bus for longer than one element.
        address_a <= begins ? a : age == ONE_ELEMENT + 1'b1 ? b : address_a + 1'b1;
        address_b <= begins ? b : address_b + 1'b1;
    end

    wire unused = &{1'b0, instruction};
endmodule

`default_nettype wire
